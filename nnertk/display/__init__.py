"""Mentions and tables, drawn for a terminal or a page."""
