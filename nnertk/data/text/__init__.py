"""From text as it is written to the plain text that a model reads, with a way back to the written offsets."""
