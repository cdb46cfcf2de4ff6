"""Whole documents: splitting a corpus, extending a split, and merging versions."""
