"""Gold mentions that start or end inside a word."""

from dataclasses import dataclass, field

from nnertk.data import Record, token_spans, tokens_touched
from nnertk.errors import plural


@dataclass
class MisalignedMentions:
    """The mentions of raw records that have a fragment that starts or ends inside a token."""

    total: int = 0
    examples: list[str] = field(default_factory=list)

    def add(self, record: Record) -> None:
        if record.tokens is not None or not record.entities:
            return
        text = record.text or ""
        tokens = token_spans(text)
        for entity in record.entities:
            for start, end in entity.char_mention.fragments:
                first, last = tokens_touched(tokens, start, end)
                if first < last and (tokens[first][0] < start or end < tokens[last - 1][1]):
                    self.total += 1
                    if len(self.examples) < 3:
                        whole = text[tokens[first][0] : tokens[last - 1][1]]
                        self.examples.append(f"{text[start:end][:60]!r} in {whole[:80]!r} at {record.place}")
                    break

    def __str__(self) -> str:
        return f"Off a token boundary: {plural(self.total, 'mention')}, such as {'; '.join(self.examples)}."
