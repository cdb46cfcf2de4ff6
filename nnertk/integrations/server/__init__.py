"""The HTTP server. Nothing here writes a request's text to a log."""
