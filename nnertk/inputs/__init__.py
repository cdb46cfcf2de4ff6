"""From sentences to batches of NumPy arrays. No package down to this one imports torch."""
