"""CoNLL: a token a line, with one flat tag in the last column, in IOB1, IOB2, BIOES or BILOU."""

from collections.abc import Iterable, Iterator
from functools import partial

from nnertk.converters.columns.detection import layout_of
from nnertk.converters.columns.layout import DOCUMENT_START
from nnertk.converters.columns.reader import encode_tags, read_columns, writable
from nnertk.converters.formats.base import Format
from nnertk.converters.standoff.documents import LOST_TAGS
from nnertk.data import Account, Entity, Record
from nnertk.evaluation.nesting import outermost
from nnertk.io.source import Source


def fits(source: Source) -> bool:
    return layout_of(source).format == "conll"


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    """IOB2, with a POS column if the first sentence has tags."""
    has_pos = None
    doc_id = None
    for sentence in writable(sentences, account):
        if has_pos is None:
            has_pos = bool(sentence.pos)
        if sentence.pos and not has_pos:
            account.note(LOST_TAGS)
        if sentence.doc_id != doc_id:
            doc_id = sentence.doc_id
            marker = [DOCUMENT_START, "-X-", "O"] if has_pos else [DOCUMENT_START, "O"]
            yield "\t".join(marker).encode() + b"\n\n"
        length = len(sentence.words)
        columns = [sentence.words]
        if has_pos:
            columns.append(sentence.pos or ["_"] * length)
        columns.append(encode_tags(_flat(sentence, account), length))
        yield "".join("\t".join(row) + "\n" for row in zip(*columns, strict=True)).encode() + b"\n"


def _flat(sentence: Record, account: Account) -> Iterator[Entity]:
    """The outermost entities. The others are counted as dropped."""
    kept = set(outermost(sentence.mentions))
    for entity in sentence.entities or ():
        if entity.mention in kept:
            kept.remove(entity.mention)
            yield entity
        else:
            account.drop(entity, "overlaps another, and CoNLL is flat", sentence.place)


FORMAT = Format(
    name="conll", fits=fits, read=partial(read_columns, layers="last"), write=write, ending=".conll", options=("field",)
)
