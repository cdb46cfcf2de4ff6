"""Helping to label: scores to trust, what to label next, and which labels are wrong."""
