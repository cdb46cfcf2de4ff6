"""nnertk inside other tools."""
