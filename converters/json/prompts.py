"""Telling the text in a chat's prompt from the instructions around it."""

import re
from collections.abc import Sequence

from nnertk.data import Span

_LABEL = re.compile(r"(?:^|(?<=[.:!?] ))(?:text|passage|sentence|input) ?:\s*", re.IGNORECASE | re.MULTILINE)
_VERB = (
    r"(?:(?:please|now|only|always|just|then),? )*"
    r"(?:answer|respond|reply|return|output|extract|list|give|find|identify|label|tag|mark|annotate|format|use|provide"
    r"|write|include|classify|recogni[sz]e|detect|do not|don't)\b"
)
_TASK = r"\b(?:json|entity|entities|mentions|ner|offsets|spans|(?:above|following) text|text (?:above|below))\b"
_ORDER = rf"{_VERB}(?:(?![.!?] ).){{0,200}}?{_TASK}"
_ANSWER = r"(?:answer|output|response|result|entities|json|format|example)(?: \w+)? ?:\s*(?:\Z|[\[{`])"
_EXAMPLE = rf".{{0,200}}?{_TASK}.{{0,200}}?[\[{{]\s*[\"{{]"
_ABOUT_THE_ANSWER = rf"(?:your|the) (?:answer|output|response|reply) (?:must|should)\b.{{0,200}}?{_TASK}"

_IS_INSTRUCTION = re.compile(rf"\A\s*{_VERB}|{_TASK}", re.IGNORECASE)
_OPENING = re.compile(rf"\s*{_ORDER}(?:.*\n(?!\s*{_ANSWER})|[^:\n]*: )\s*(?=\S)", re.IGNORECASE)
_CLOSING = re.compile(
    rf"\n[ \t#*]*(?:{_ORDER}|{_ANSWER}|{_ABOUT_THE_ANSWER}|{_EXAMPLE})|(?<=[.!?]) +(?:{_ORDER}|{_ANSWER})",
    re.IGNORECASE,
)


def has_label(prompt: str) -> bool:
    """Whether a label such as `Text:` introduces the text."""
    return _after_label(prompt, ()) is not None


def text_bounds(prompt: str, strings: Sequence[str], may_close: bool) -> Span:
    """Where the text starts and ends.

    Args:
        prompt: The user's turn.
        strings: The mentions that the answer lists.
        may_close: Whether instructions may follow the text. They do not if the chat asks its questions apart.
    """
    start = _after_label(prompt, strings)
    if start is None:
        opening = _OPENING.match(prompt) if may_close else None
        start = opening.end() if opening else 0
    while closing := may_close and _CLOSING.search(prompt, start):
        label = _LABEL.search(prompt, closing.end())
        if label is None:
            return start, start + len(prompt[start : closing.start()].rstrip())
        start = label.end()  # That was a worked example.
    return start, len(prompt)


def _after_label(prompt: str, strings: Sequence[str]) -> int | None:
    """The end of the first label that follows an instruction or nothing. Any other is a word of the text."""
    for label in _LABEL.finditer(prompt):
        before = prompt[: label.start()]
        after = prompt[label.end() :]
        if not before.strip() or _IS_INSTRUCTION.search(before):
            return label.end()
        is_quoted = any(string in before and string not in after for string in strings)
        if before.endswith("\n") and not is_quoted:
            return label.end()
    return None
