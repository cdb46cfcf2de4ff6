"""Whether a file of sentences that marks no documents is one document."""

from nnertk.converters.corpus.splits import part_in
from nnertk.io.source import Source


def file_document_id(source: Source) -> str | None:
    """The id of the file's unmarked sentences, or None if each is a document of its own. No other file affects it.

    A file that was found in a folder or an archive is a document, unless it is a split's part. One that the user named
    is a corpus.
    """
    if source.named or part_in(source.relative.name):
        return None
    return str(source.relative.with_suffix(""))
