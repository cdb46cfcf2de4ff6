"""Everything between a sentence and a backend: context, POS tags, passages, and a batch's arrays."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from nnertk.config.settings import Settings
from nnertk.data import Example, Record, to_examples
from nnertk.data.letter_case import without_all_capitals
from nnertk.data.passages import to_passages
from nnertk.data.supervision import Labelled
from nnertk.data.tokenizer import Tokenizer
from nnertk.errors import InputError
from nnertk.features.index import FeatureIndex, Rows
from nnertk.features.pos import PosTagger
from nnertk.features.vectors import Floats
from nnertk.inputs.batches import Arrays, stacked
from nnertk.inputs.cache import Cache
from nnertk.inputs.form_vectors import FormVectors
from nnertk.inputs.lexicon import Lexicon
from nnertk.inputs.pieces import PieceTokenizer

MAX_UNCAPPED_SENTENCE = 2_500
"""In tokens. With no cap on a span's length, the cost grows with the square of a sentence's."""


@dataclass
class Preprocessor:
    settings: Settings
    types: list[str]
    lexicon: Lexicon
    pieces: PieceTokenizer | None = None
    pos_tagger: PosTagger | None = None
    cache: Cache | None = None
    """It takes the place of `pieces` while a frozen transformer's model is trained."""
    tokenizer: Tokenizer = field(default_factory=Tokenizer)
    form_vectors: FormVectors | None = None
    """It takes the place of the lexicon's arrays, for an exported network that has a graph for forms."""

    def __post_init__(self) -> None:
        self.tokenizer = replace(self.tokenizer, known_words=self.lexicon)
        settings = self.settings
        features = self.lexicon.vocabulary.features
        self._index = FeatureIndex(features, settings.features, settings.spans.cap) if features else None
        self._reads_chars = bool(settings.embedding.char_dim)
        self._is_uncapped = settings.spans.max_length == "none" and settings.uses("max_length")

    @property
    def longest_mention(self) -> int:
        """It is 0 if there is no limit."""
        return self.settings.spans.cap or 0

    def check(self, record: Record) -> None:
        """Refuse a sentence that is too long for this model."""
        length = len(record.tokens or ())
        if self._is_uncapped and length > MAX_UNCAPPED_SENTENCE:
            cause = f"the sentence has {length:,} tokens, past this model's limit of {MAX_UNCAPPED_SENTENCE:,}"
            raise InputError(record.place, cause, "Split it, or train with a number as max_length.")

    def examples(self, sentences: Iterable[Record]) -> Iterator[Example]:
        """The sentences with their context and POS tags, and joined into passages, as far as the model reads those.

        Their tokens must be the words that `tokenizer` gives.
        """
        if self.settings.lowercase_share:
            sentences = map(without_all_capitals, sentences)
        examples = map(self.with_pos, to_examples(sentences, self.settings.transformer.context))
        return in_passages(examples, self.settings.lstm.passage, self.pieces)

    def labelled_examples(self, sentences: Sequence[Labelled]) -> list[Example]:
        """As `examples`, with their supervision. Each stands as often as its weight says."""
        supervision = (labels for _, labels in sentences)
        examples = []
        for example in self.examples(sentence for sentence, _ in sentences):
            example.supervision = [next(supervision) for _ in example.starts]
            examples += [example] * example.supervision[0].weight
        return examples

    def with_pos(self, example: Example) -> Example:
        self.check(example.record)
        if self.pos_tagger and example.pos is None:
            example.pos = self.pos_tagger(example.words)
        return example

    def sizes(self, examples: Sequence[Example]) -> list[int]:
        """What each example costs in a batch: its pieces if a transformer must run, or else its words."""
        if self.pieces and not self.cache:
            return self.pieces.sizes(examples)
        return [len(example.words) for example in examples]

    def of_forms(self, forms: list[str]) -> Arrays:
        """The arrays that depend on a word's form alone."""
        return self.lexicon.of_forms(forms, self._reads_chars)

    def with_form_vectors(self, network: Callable[[Arrays], Floats]) -> "Preprocessor":
        """A copy that gives what the network makes of `of_forms`, and runs it only on new forms."""
        vectors = FormVectors(lambda forms: network(self.of_forms(forms)), self.settings.lstm.hidden_dim)
        return replace(self, form_vectors=vectors)

    def __call__(self, examples: Sequence[Example]) -> Arrays:
        """The arrays that the encoder reads, for examples of which none is empty."""
        sentences = [example.words for example in examples]
        if self._index:
            words, spans = zip(*map(self._index, examples), strict=True)
            arrays = _bags("word", words) | _bags("span", spans)
        elif self.form_vectors:
            arrays = self.form_vectors(sentences)
        else:
            arrays = self.lexicon(sentences, self._reads_chars)
        arrays |= self.lexicon.of_tags(examples)
        if self.cache:
            arrays |= self.cache(examples)
        elif self.pieces:
            arrays |= self.pieces(examples)
        arrays["lengths"] = np.fromiter(map(len, sentences), np.int64)
        return arrays


def in_passages(examples: Iterator[Example], most: int, pieces: PieceTokenizer | None) -> Iterator[Example]:
    """The examples joined into passages of up to `most` words, or left alone if `most` is 0.

    With a transformer, `most` counts pieces, and a passage fits in one window, so that no piece is read twice.
    """
    if not most:
        return examples
    if pieces:
        return to_passages(examples, min(most, pieces.capacity), pieces.count)
    return to_passages(examples, most)


def _bags(name: str, sentences: Sequence[Rows]) -> Arrays:
    """The rows of all the hand-crafted features, and where each word's or span's begin among them."""
    rows = stacked(sentences)
    sizes = np.count_nonzero(rows, -1)
    offsets = sizes.cumsum(dtype=np.int64).reshape(sizes.shape) - sizes
    return {f"{name}_rows": rows[rows > 0].astype(np.int64), f"{name}_offsets": offsets}
