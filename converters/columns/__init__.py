"""Files with a token a row: CoNLL and its kin."""
