"""Finding the mentions that a term list or an LLM never gives, by judging each distinct phrase of the text."""
