"""Accounting for mentions that a source gives as strings with no offsets."""

from nnertk.converters.standoff.mentions import validated
from nnertk.data import Account, Record
from nnertk.data.strings import NOT_SPELLED, align_strings
from nnertk.data.validation import check_tokens_and_text


def with_strings_placed(record: Record, account: Account) -> Record:
    """As `validated`, but a string is read once for each of its places. One that has none is counted as dropped."""
    check_tokens_and_text(record)
    if record.entities:
        alignment = align_strings(record)
        record.entities = alignment.entities
        account.read_and_drop(alignment.missing, NOT_SPELLED, record.place)
        account.note("strings that were listed before, and stand for the same mentions", alignment.repeats)
    return validated(record, account)
