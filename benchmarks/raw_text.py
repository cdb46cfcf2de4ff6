"""A tokenised file's documents as raw texts, to show what a model loses when it must cut them itself.

python benchmarks/raw_text.py TEST | nnertk predict MODEL - | nnertk evaluate TEST -
"""

import sys
from pathlib import Path

from nnertk.data import Record, documents
from nnertk.io.jsonl import read_records, write_records


def joined(document: list[Record]) -> Record:
    return Record(doc_id=document[0].doc_id, text=" ".join(s.text or " ".join(s.words) for s in document))


if __name__ == "__main__":
    write_records(map(joined, documents(read_records(Path(sys.argv[1])))), Path("-"))
