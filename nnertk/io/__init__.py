"""Input and output. A `Source` is read as rows by `rows/`, and an output appears whole or can be resumed."""
