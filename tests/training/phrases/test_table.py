from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from nnertk.data import Mention
from nnertk.training.phrases.features import phrase_features
from nnertk.training.phrases.places import PhraseFinder
from nnertk.training.phrases.table import LONGEST_PHRASE, Phrases, Text

WORDS = st.lists(st.sampled_from("aAb"), max_size=8)


@st.composite
def labelled(draw):
    words = draw(WORDS)
    spans = [(start, end) for end in range(len(words) + 1) for start in range(end)]
    chosen = draw(st.sets(st.sampled_from(spans), max_size=2)) if spans else ()
    return words, {Mention(*span, draw(st.sampled_from("XY"))) for span in chosen}


def runs(words):
    for start in range(len(words)):
        for end in range(start + 1, min(len(words), start + LONGEST_PHRASE) + 1):
            yield start, end, tuple(word.lower() for word in words[start:end])


@given(st.lists(labelled(), min_size=1, max_size=4))
def test_the_counts_are_those_of_enumeration(sentences):
    occurrences = Counter(phrase for words, _ in sentences for _, _, phrase in runs(words))
    expected = Counter()
    for words, mentions in sentences:
        types = {mention[:2]: mention.type for mention in mentions}
        for start, end, phrase in runs(words):
            cuts = any(mention.start < edge < mention.end for mention in mentions for edge in (start, end))
            if (len(phrase) == 1 or occurrences[phrase] > 1) and ((start, end) in types or not cuts):
                expected[phrase, types.get((start, end))] += 1

    text = Text(*zip(*sentences, strict=True), ["X", "Y"])
    phrases = Phrases(text)
    found = Counter()
    for start, end, counts in zip(phrases.examples.starts, phrases.examples.ends, phrases.label_counts, strict=True):
        phrase = tuple(text.folded[word] for word in text.word_ids[start:end])
        found.update({(phrase, type_): times for type_, times in zip([None, "X", "Y"], counts, strict=True)})
    assert found == expected


def test_a_phrases_features_do_not_give_its_label_away():
    sentences = [["took", "aspirin", "today"], ["no", "aspirin"]]

    def features(mentions):
        text = Text(sentences, mentions, ["X"])
        phrases = Phrases(text)
        (row,) = (text.word_ids[phrases.examples.starts] == text.folded.index("aspirin")).nonzero()
        return sorted(phrase_features(text, phrases)[row].data)

    assert features([{Mention(1, 2, "X")}] * 2) == features([set(), set()])


@given(WORDS, st.sets(WORDS.filter(bool).map(tuple), max_size=5))
def test_the_finder_gives_every_place(words, phrases):
    spans = [(start, end) for end in range(len(words) + 1) for start in range(end)]
    expected = [(start, end, phrase) for start, end in spans if (phrase := tuple(words[start:end])) in phrases]
    assert sorted(PhraseFinder(phrases).places(words)) == sorted(expected)
