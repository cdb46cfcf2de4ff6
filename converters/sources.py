"""The former home of `nnertk.io.source`."""

from nnertk.io.source import HEAD_BYTES, MAX_FILE_BYTES, Source, file_of, list_sources, strip_ending, with_line_feeds

__all__ = ["HEAD_BYTES", "MAX_FILE_BYTES", "Source", "file_of", "list_sources", "strip_ending", "with_line_feeds"]
