"""Prediction: windows, batching, a backend, the choice among mentions, and resumable jobs."""
