"""Training or dev data, read whole and checked."""

import hashlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import msgspec

from nnertk.data import Record, tokenize
from nnertk.data.raw import as_sentences
from nnertk.errors import InputError, valid_utf8
from nnertk.io.datasets import Data, load_annotated, path_of
from nnertk.io.json import encode_json
from nnertk.io.reading import checksum, input_name
from nnertk.storage.description import DataFile


class Corpus(NamedTuple):
    sentences: list[Record]
    summary: DataFile
    duplicates: int

    @property
    def digest(self) -> str:
        """A digest of all that training reads, wherever the records came from."""
        read = [(record.doc_id, record.tokens, record.pos, record.mentions) for record in self.sentences]
        return hashlib.sha256(encode_json(read)).hexdigest()


def read_corpus(data: Data, part: str = "records", report: Callable[[str], None] = lambda _: None) -> Corpus:
    """The sentences of a file or of records, which must hold a mention. `part` names records in messages."""
    records = as_sentences(load_annotated(data, part), report)
    sentences = [msgspec.structs.replace(record, text=None, offsets=None, extra={}) for record in records]
    distinct = sum(len(set(record.mentions)) for record in sentences)
    place = input_name(path) if (path := path_of(data)) else part
    if not distinct:
        raise InputError(place, "no record has a mention", "Give records with annotated entities.")
    duplicates = sum(len(record.mentions) for record in sentences) - distinct
    name, sha256 = (valid_utf8(path.name), checksum(path)) if path else (part, None)
    return Corpus(sentences, DataFile(name, sha256, len(sentences), distinct), duplicates)


def has_own_tokens(sentences: Sequence[Record]) -> bool:
    """Whether nnertk's tokeniser would leave the tokens as they are."""
    return all(tokenize(word) == [word] for word in {word for record in sentences for word in record.words})
