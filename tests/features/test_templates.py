import pytest
import torch

from nnertk.config.feature_groups import GROUPS, SPAN_GROUPS
from nnertk.config.settings import FeatureSettings
from nnertk.data.records import Record
from nnertk.errors import InputError
from nnertk.features.export import span_features, word_features
from nnertk.features.groups import choose_groups
from nnertk.features.shapes import PATTERNS, capitalization
from nnertk.features.templates import Templates
from tests.helpers import SENTENCES, sentence
from tests.tiny_models import untrained

SENTENCE = Record(tokens=["The", "Bank", "of", "Zq-4", "fell"], pos=["D", "N", "I", "N", "V"], place="a:1")


def templates(group):
    settings = FeatureSettings(groups=group, feature_window=1, bag_window=2, affix_length=2)
    return Templates(settings, {"bank": "0110101", "of": "10"})


@pytest.mark.parametrize(
    ("group", "features"),
    [
        ("words", "word[-1]=the|word[0]=bank|word[1]=of|form=Bank"),
        ("pos", "pos[-1]=D|pos[0]=N|pos[1]=I"),
        (
            "pos-ngrams",
            "pos[-1:0]=D N|pos[0:1]=N I|pos[-2:0]=<s> D N|pos[-1:1]=D N I|pos[0:2]=N I N|"
            "pos[-3:0]=<s> <s> D N|pos[-2:1]=<s> D N I|pos[-1:2]=D N I N|pos[0:3]=N I N V",
        ),
        ("bag", "bag=the|bag=of|bag=zq-4"),
        ("patterns", "pattern=initial capital"),
        ("shape", "shape[-1]=Xxx|shape[0]=Xxxx|shape[1]=xx"),
        ("affixes", "prefix=B|suffix=k|prefix=Ba|suffix=nk"),
        (
            "clusters",
            "cluster4[0]=0110|cluster4[1]=10|cluster6[0]=011010|cluster6[1]=10|"
            "cluster10[0]=0110101|cluster10[1]=10|cluster20[0]=0110101|cluster20[1]=10",
        ),
    ],
)
def test_a_words_features(group, features):
    assert word_features(templates(group), SENTENCE)[1] == ["bias", *features.split("|")]


@pytest.mark.parametrize(
    ("group", "features"),
    [
        ("span-pattern", "pattern=CaC|length=4"),
        ("span-ngrams", "bigram=the bank|bigram=bank of|bigram=of zq-4|trigram=the bank of|trigram=bank of zq-4"),
        ("span-context", "before[1]=<s>|before[2]=<s>|before[3]=<s>|after[1]=a|after[2]=</s>|after[3]=</s>"),
        ("span-text", "text=the bank of zq-4|ends=the zq-4"),
    ],
)
def test_a_spans_features(group, features):
    spans = span_features(templates(group), SENTENCE, 4)
    assert spans[3] == {"start": 0, "end": 4, "types": [], "features": features.split("|")}
    assert len(spans) == 14


@pytest.mark.parametrize(
    ("word", "case", "patterns"),
    [
        ("XIV", "A", "all capitals|initial capital|Roman numeral"),
        ("été", "a", "all lower case"),
        ("7", "0", "digits only|has a digit|one character"),
        ("mRNA2", "M", "alphanumeric|has a digit"),
        ("J.", "A", "has a dot|initial capital|initial with a dot"),
        ("--", ".", "has a hyphen|punctuation"),
        ("Www.a.org", "C", "has a dot|initial capital|URL"),
    ],
)
def test_patterns(word, case, patterns):
    assert [name for name, fits in PATTERNS.items() if fits(word)] == patterns.split("|")
    assert capitalization(word) == case


@pytest.mark.parametrize(
    ("value", "groups"),
    [("auto", GROUPS), ("Bag, words", ("words", "bag")), ("-words", GROUPS[1:]), ("auto,-span_text", GROUPS[:-1])],
)
def test_groups_are_switched_on_and_off(value, groups):
    assert choose_groups(FeatureSettings(groups=value), [SENTENCE], spans=True) == ",".join(groups)


def test_auto_does_without_what_is_missing_but_a_named_group_does_not():
    bare = [Record(tokens=["a"], place="b:3")]
    chosen = choose_groups(FeatureSettings(clusters="none"), bare, spans=False).split(",")
    assert set(GROUPS) - set(chosen) == {"pos", "pos-ngrams", "clusters", *SPAN_GROUPS}
    for value, message in (("pos", "b:3: .*nnertk features pos"), ("auto,clusters", "nnertk features clusters")):
        with pytest.raises(InputError, match=message):
            choose_groups(FeatureSettings(groups=value, clusters="none"), bare, spans=False)


@pytest.mark.parametrize("cap", [2, "none"])
def test_batched_scores_are_the_sums_of_the_exported_features_weights(cap):
    long = sentence("a B " * 12, (0, 23, "ORG"))
    values = [value | {"pos": [word[0] for word in value["tokens"]]} for value in [*SENTENCES, long] if value["tokens"]]
    predictor, examples = untrained(values, encoder="features", max_length=cap, min_count=2, cluster_count=4)
    model = predictor.model.eval()
    features = predictor.preprocessor.lexicon.vocabulary.features
    sums = []
    for table, known in ((model.encoder.words, features.of_words), (model.spans.table, features.of_spans)):
        torch.nn.init.normal_(table.weight)
        names = [f"{name}={value}" if value else name for name, values in known.items() for value in values]
        rows = {name: row for row, name in enumerate(names, 1)}
        sums.append(lambda found, table=table, rows=rows: table.weight[[rows[f] for f in found if f in rows]].sum(0))
    (scores,) = model(predictor.batch(examples))
    used = Templates(model.settings.features, features.clusters)
    for row, example in enumerate(examples):
        words = torch.stack(list(map(sums[0], word_features(used, example.record))))
        torch.testing.assert_close(scores.tx[row, : len(words)], words[:, : model.types], atol=1e-4, rtol=0)
        for span in span_features(used, example.record, scores.ix.shape[2]):
            expected = sums[1](span["features"]) + words[span["end"] - 1, -model.types :]
            found = scores.ix[row, span["start"], span["end"] - span["start"] - 1]
            torch.testing.assert_close(found, expected, atol=1e-4, rtol=0)
