"""Inputs that are prepared before training: word vectors, POS tags, clusters and hand-crafted features."""
