"""The steps from a text as it is written to plain text, in their order."""

import re
from collections.abc import Container

from nnertk.data.text.edits import EditedText
from nnertk.data.text.normal_form import is_normal, unicode_edits

# It starts with a set of characters, which `re` finds many times faster than alternatives.
_MAY_BE_A_MARK = re.compile(
    r"""[*`|~_\n\r\f<&\]] (?: (?<![<&\]])
                          | (?<=<) [A-Za-z/!?]     # a tag
                          | (?<=&) [A-Za-z\#]      # a character reference
                          | (?<=\]) [(\[\]]        # a link
                        )""",
    re.VERBOSE,
)
_MAY_OPEN_A_BLOCK = re.compile(r"\s*(?:[#>+-]|\d{1,9}[.)]\s)")


def is_plain(text: str) -> bool:
    """A quick test that most sentences pass. One that fails it may be plain too."""
    return not _MAY_BE_A_MARK.search(text) and not _MAY_OPEN_A_BLOCK.match(text) and is_normal(text)


def plain_text(text: str, known_words: Container[str] = (), may_be_markdown: bool = True) -> EditedText:
    """The text in normal form, without markup, and with a `BREAK` wherever its layout ends a sentence.

    `known_words`, in folded case, help to tell a broken word from a hyphenated one.
    """
    plain = EditedText(text)
    if is_plain(text):
        return plain
    # These take 10 ms to import, which a command on plain sentences need not wait for.
    from nnertk.data.text.html import reference_edits, tag_edits
    from nnertk.data.text.layout import broken_word_edits, line_break_edits
    from nnertk.data.text.markdown import markdown_edits, stray_bold_edits

    plain.apply(tag_edits(plain.text))
    if may_be_markdown:
        plain.apply(markdown_edits(plain.text))
        plain.apply(stray_bold_edits(plain.text))
    plain.apply(reference_edits(plain.text))
    plain.apply(unicode_edits(plain.text))
    if "\n" in plain.text or "\r" in plain.text:
        plain.apply(broken_word_edits(plain.text, known_words))
        plain.apply(line_break_edits(plain.text))
    return plain
