"""Records, their validation, and tokens, sentences and passages. Nothing here opens a file."""

from nnertk.data.account import Account, Dropped
from nnertk.data.examples import Example, to_examples
from nnertk.data.records import PARTS, Entity, Fragments, Mention, Record, Span, documents, gaps_of, squeeze
from nnertk.data.tokens import (
    TOKENIZER_VERSION,
    each_token_span,
    token_spans,
    tokenize,
    tokens_touched,
    visible,
    with_plain_words,
    without_ignorables,
)
