"""Records, their validation, and tokens, sentences and passages. Nothing here opens a file."""
