"""The sentence rule against NLTK's Punkt, which cut the text of the released models."""

import re
from random import Random

import pytest
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

from nnertk.data import sentences
from nnertk.data.stops import ABBREVIATIONS, boundaries

WORDS = "fell The Dr al ex-Gov U.S e.g J j A.B _ 3 1,5 -2 XIV am Mai é É Я ß 東 ٣ ²".split()  # noqa: SIM905
MARKS = [*"...??!!,,;:-\"'()[]{}*@&#`«»“”‘’。।", "--", "...", ". . ."]
SPACES = [" ", " ", " ", "  ", "\n", "\n\n", "\r\n", "\t", "\xa0", "\u2009"]


def random_texts(count):
    random = Random(0)
    for _ in range(count):
        kinds = random.choices([WORDS, MARKS, SPACES, [". "]], weights=[4, 4, 2, 2], k=random.randrange(16))
        yield "".join(random.choice(kind) for kind in kinds)


def sentences_by_punkt(punkt, text, version):
    """Punkt on each block. Version 2 then joins the sentences at false ends."""
    spans = []
    for block_start, block_end in sentences._blocks(text, version):
        block = text[block_start:block_end]
        joined = []
        for start, end in punkt.span_tokenize(block):
            if version == 2 and joined and sentences._is_false_end(block, joined[-1][1], start, version):
                start, _ = joined.pop()
            joined.append((start, end))
        spans += [(block_start + start, block_start + end) for start, end in joined]
    return spans


@pytest.mark.parametrize("version", [1, 2])
def test_the_rule_cuts_where_untrained_punkt_does(version):
    parameters = PunktParameters()
    parameters.abbrev_types = set(ABBREVIATIONS)
    punkt = PunktSentenceTokenizer(parameters)
    for text in random_texts(3000):
        if re.search(r"[A-Za-z]{2}\.[\xa0\u2009]\.\s\.", text):
            continue  # The one difference, which has a test of its own.
        assert list(sentences.each_sentence_span(text, version)) == sentences_by_punkt(punkt, text, version), repr(text)


def test_the_quick_test_for_an_ordinary_end_changes_no_sentence(monkeypatch):
    texts = [*random_texts(3000), "See para. 3 of it.", "Ludwig XIV. starb dann."]
    quick = [list(sentences.each_sentence_span(text, 3)) for text in texts]
    monkeypatch.setattr(sentences, "_ORDINARY_END", re.compile("(?!)"))
    assert [list(sentences.each_sentence_span(text, 3)) for text in texts] == quick


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. Rue met ex-Gov. Harl.", "Why?!", "Nobody knows... Ana does."],
        ["J. Rue came 3. in the race.", "It was 1999.", "Then it rained."],
        ['She said "Go."', "(He went.)", "So did I."],
        ["See example.org/a.b now"],
    ],
)
def test_examples(expected):
    text = " ".join(expected)
    assert [text[start:end] for start, end in sentences.each_sentence_span(text, 1)] == expected


def test_a_words_stop_ends_a_sentence_even_if_a_no_break_space_ties_it_to_an_ellipsis():
    assert list(sentences.each_sentence_span("fell.\xa0. . .", 1)) == [(0, 7), (8, 9), (10, 11)]


def test_only_whitespace_lies_between_two_sentences():
    for text in random_texts(500):
        for end, next_start in boundaries(text):
            assert end <= next_start
            assert not text[end:next_start].strip()
