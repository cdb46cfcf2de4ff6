"""Rows of JSON, Parquet or Arrow, whatever their keys."""
