"""CoNLL: a token a line, with one flat tag in the last column, in IOB1, IOB2, BIOES or BILOU."""

from collections.abc import Iterable, Iterator
from functools import partial

from nnertk.converters.columns.detection import layout_of
from nnertk.converters.columns.layout import DOCUMENT_START
from nnertk.converters.columns.reader import encode_tags, read_columns, writable
from nnertk.converters.standoff.documents import LOST_TAGS
from nnertk.data import Account, Entity, Record
from nnertk.evaluation.nesting import outermost
from nnertk.io.source import Source

ENDING = ".conll"
OPTIONS = ("field",)
read = partial(read_columns, layers="last")


def fits(source: Source) -> bool:
    return layout_of(source).format == "conll"


def write(sentences: Iterable[Record], account: Account) -> Iterator[bytes]:
    """IOB2, with a POS column if the first sentence has tags."""
    has_pos = doc_id = None
    for sentence in writable(sentences, account):
        has_pos = bool(sentence.pos) if has_pos is None else has_pos
        account.note(LOST_TAGS, bool(sentence.pos) and not has_pos)
        if sentence.doc_id != doc_id:
            doc_id = sentence.doc_id
            yield "\t".join([DOCUMENT_START, *(["-X-"] if has_pos else []), "O\n\n"]).encode()
        length = len(sentence.words)
        columns = [sentence.words, sentence.pos or ["_"] * length] if has_pos else [sentence.words]
        columns.append(encode_tags(_flat(sentence, account), length))
        yield "".join("\t".join(row) + "\n" for row in zip(*columns, strict=True)).encode() + b"\n"


def _flat(sentence: Record, account: Account) -> Iterator[Entity]:
    kept = set(outermost(sentence.mentions))
    for entity in sentence.entities or ():
        if entity.mention in kept:
            kept.remove(entity.mention)
            yield entity
        else:
            account.drop(entity, "overlaps another, and CoNLL is flat", sentence.place)
