"""Mention replacement, and the forms in which a training set gives its examples."""

from random import Random

import pytest

import nnertk
from nnertk.config.settings import Settings
from nnertk.data import Example, Mention, Record
from nnertk.data.examples import to_examples
from nnertk.data.passages import to_passages
from nnertk.data.supervision import Supervision
from nnertk.training.engine.swapping import Swapper
from nnertk.training.engine.training_set import TrainingSet
from tests.helpers import SENTENCES

LABELS = {
    "the Bank of Tarn fell": {Mention(1, 4, "ORG"), Mention(3, 4, "GPE")},
    "Acme left Ulm": {Mention(0, 1, "ORG"), Mention(2, 3, "GPE")},
    "leg and foot pain in New Lund": {Mention(0, 4, "ILL", ((1, 3),)), Mention(2, 4, "ILL"), Mention(5, 7, "GPE")},
    "nothing here": set(),
}


def sentences():
    for text, mentions in LABELS.items():
        record = Record(doc_id="one", tokens=text.split(), pos=text.upper().split())
        record.entities = [record.entity(mention) for mention in mentions]
        yield record


def spelled_mentions(example):
    return [
        sorted((" ".join(mention.shifted(first).words_in(example.words)), mention.type) for mention in labels.true)
        for first, _, labels in example.labelled_sentences()
    ]


def test_a_mention_takes_what_it_holds_into_the_place_of_one_of_its_type():
    examples = list(to_examples(sentences()))
    swapper = Swapper(examples, 0.9)
    swapped = [swapper.swapped(examples[1], Random(seed)) for seed in range(60)]
    assert {" ".join(example.words): spelled_mentions(example)[0] for example in swapped} == {
        "Acme left Ulm": [("Acme", "ORG"), ("Ulm", "GPE")],
        "Acme left New Lund": [("Acme", "ORG"), ("New Lund", "GPE")],
        "Bank of Tarn left Ulm": [("Bank of Tarn", "ORG"), ("Tarn", "GPE"), ("Ulm", "GPE")],
        "Bank of Tarn left New Lund": [("Bank of Tarn", "ORG"), ("New Lund", "GPE"), ("Tarn", "GPE")],
    }


@pytest.mark.parametrize("seed", range(8))
def test_a_passage_keeps_its_sentences_tags_and_mentions_with_gaps(seed):
    (passage,) = to_passages(to_examples(sentences()), 100)
    swapped = Swapper([passage], 0.9).swapped(passage, Random(seed))
    assert swapped.pos == [word.upper() for word in swapped.words]
    assert swapped.words[swapped.starts[1] - 1] == "fell"
    assert swapped.words[swapped.starts[3] :] == ["nothing", "here"]
    by_sentence = spelled_mentions(swapped)
    assert {("leg pain", "ILL"), ("foot pain", "ILL")} < set(by_sentence[2])
    assert by_sentence[3] == []


@pytest.mark.parametrize(
    "known", [{"complete": False}, {"guessed_types": frozenset({"ORG"})}, {"unknown": frozenset({((0, 1),)})}]
)
def test_partial_labels_and_guesses_stay_as_they_are(known):
    labels = Supervision(true=frozenset({Mention(0, 1, "ORG")}), **known)
    examples = [Example(Record(tokens=["Zeta", "won"]), supervision=[labels]), *to_examples(sentences())]
    training_set = TrainingSet(examples, Settings(swap_share=0.9, lowercase_share=0))
    for epoch in range(20):
        first, *others = training_set.batch(range(len(examples)), epoch)
        assert first is examples[0]
        assert not any("Zeta" in example.words for example in others)


def test_a_cached_transformer_has_read_every_form_that_is_trained_on():
    examples = list(to_examples(sentences())) * 50
    training_set = TrainingSet(examples, Settings(swap_share=0.5), is_cached=True)
    read = {tuple(example.words) for example in training_set.every_form()}
    trained = {tuple(example.words) for epoch in range(5) for example in training_set.batch(range(200), epoch)}
    assert trained <= read
    assert len(trained) > 2 * len(LABELS)


def test_it_is_the_default_for_a_small_corpus_alone():
    assert nnertk.plan(SENTENCES).settings.swap_share == 0.5
    assert nnertk.plan([SENTENCES[0]] * 2000).settings.swap_share == 0
