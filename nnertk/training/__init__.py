"""From labels, raw text and other models to a model. `plan.py` says what a run does, and `run.py` does it."""
