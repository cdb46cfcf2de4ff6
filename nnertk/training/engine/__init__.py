"""The loop, the optimisers and the checkpoints, which are the same for every model."""
