"""Training data, the loop, optimisers and checkpoints."""
