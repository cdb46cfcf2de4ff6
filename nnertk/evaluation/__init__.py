"""Corpus statistics, alignment, scores and significance."""
