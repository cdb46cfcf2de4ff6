"""Whatever can label sentences for a model to learn from."""
