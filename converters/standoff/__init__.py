"""Mentions that are given as offsets into a text."""
