"""Warning of documents that come again with other labels, when no `--merge` says what to do with them."""

import hashlib
import sqlite3
import warnings
from collections.abc import Iterable, Iterator
from contextlib import closing

from nnertk.converters.corpus.contents import bare_mentions, bare_text
from nnertk.converters.corpus.versions import split_versions
from nnertk.data import Account, Record
from nnertk.errors import plural


class _Fingerprint:
    """Hashes of one version's text and labels, which are the same for any spacing, tokens and sentences."""

    def __init__(self) -> None:
        self.doc_id: str | int | None = None
        self.place = ""
        self.text = hashlib.blake2b(digest_size=16)
        self.labels = 0
        self.is_annotated = False
        self._length = 0

    def add(self, record: Record) -> None:
        self.doc_id = record.doc_id
        self.place = record.place
        if record.doc_id is None:
            return
        text = bare_text(record)
        self.text.update(_encoded(text))
        # A sum does not depend on the mentions' order. SQLite's integers have 63 bits and a sign.
        self.labels += sum(map(hash, set(bare_mentions(record, self._length))))
        self.labels %= 2**63
        self._length += len(text)
        if record.entities is not None:
            self.is_annotated = True


def with_warning_of_repeats(records: Iterable[Record], account: Account) -> Iterator[Record]:
    """Pass the records through, and warn at the end if a document came again with other labels."""
    repeats = 0
    first_repeat = ""
    previous_id = None
    with closing(sqlite3.connect("", check_same_thread=False)) as seen:  # A temporary file, so memory stays flat.
        seen.execute("CREATE TABLE seen (id BLOB, text BLOB, labels INTEGER, PRIMARY KEY (id, text)) WITHOUT ROWID")
        for version in split_versions(records):
            fingerprint = _Fingerprint()
            for record in version:
                fingerprint.add(record)
                yield record
            follows_same_id = fingerprint.doc_id == previous_id
            previous_id = fingerprint.doc_id
            if not fingerprint.is_annotated:
                continue

            key = (_encoded(str(fingerprint.doc_id)), fingerprint.text.digest())
            row = (*key, fingerprint.labels)
            is_new = seen.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", row).rowcount > 0
            if not is_new:
                if seen.execute("SELECT 1 FROM seen WHERE id = ? AND text = ? AND labels != ?", row).fetchone():
                    repeats += 1
                    first_repeat = first_repeat or f"{fingerprint.doc_id} at {fingerprint.place}"
            elif not follows_same_id:
                other_text = seen.execute("SELECT 1 FROM seen WHERE id = ? AND text != ?", key).fetchone()
                account.note("documents with the doc_id of an earlier one and another text, kept", bool(other_text))
    if repeats:
        account.note("documents that repeat a doc_id and its text with other labels, kept", repeats)
        cause = f"The same doc_id and text come again with other labels in {plural(repeats, 'document')}"
        remedy = "Every version is written; add --merge last to let the last win."
        warnings.warn(f"{cause}, first {first_repeat}. {remedy}", stacklevel=2)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogatepass")
