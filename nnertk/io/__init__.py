"""Opening files, their limits, JSON Lines and tables, and output that is atomic or resumable."""
