"""Mentions with gaps, through readers and writers."""

import json
from pathlib import Path
from random import Random

import pytest

from nnertk.converters.formats import FORMATS, WRITTEN
from nnertk.data import Mention
from nnertk.errors import InputError
from tests.helpers import read_jsonl, records, sentence, write_jsonl

TEXT = "severe leg and foot pains"
LEG = Mention(0, 5, "ADR", ((2, 4),))
FOOT = Mention(0, 5, "ADR", ((1, 3),))
PAINS = sentence(TEXT, LEG, FOOT, (1, 2, "PART"))
OFFSETS = [[0, 6], [7, 10], [11, 14], [15, 19], [20, 25]]


def brat(lines, text=TEXT):
    Path("a.txt").write_text(text)
    Path("a.ann").write_text(lines)
    return "a.ann"


def parsed(entity, **keys):
    (record,) = records([{"tokens": TEXT.split(), "entities": [{"type": "X", **entity}], **keys}])
    return record.as_dict()["entities"][0]


def test_fragments_are_sorted_and_merged():
    mention = Mention.of_fragments([(4, 5), (1, 2), (0, 1)], "ADR")
    assert mention == LEG
    assert mention.fragments == ((0, 2), (4, 5))
    assert parsed({"fragments": [[4, 5], [1, 2], [0, 1]]})["fragments"] == [[0, 2], [4, 5]]
    assert parsed({"fragments": [[1, 2], [0, 1]]}) == {"start": 0, "end": 2, "type": "X"}


def test_either_kind_of_fragments_gives_the_other():
    in_tokens = parsed({"fragments": [[0, 2], [4, 5]]}, offsets=OFFSETS)
    assert in_tokens["char_fragments"] == [[0, 10], [20, 25]]
    assert parsed({"char_fragments": [[0, 10], [20, 25]]}, offsets=OFFSETS) == in_tokens
    assert parsed({"char_start": 0, "char_end": 25, "fragments": [[0, 10], [20, 25]]}, offsets=OFFSETS) == in_tokens


@pytest.mark.parametrize(
    ("entity", "cause"),
    [
        ({"fragments": [[0, 1], [3, 3]]}, "3-3 is empty"),
        ({"fragments": [[0, 3], [2, 5]]}, "0-3 and 2-5 overlap"),
        ({"start": 0, "end": 4, "fragments": [[0, 1], [3, 5]]}, "outside the bounds 0-4"),
        ({"start": 0, "end": 5, "fragments": [[0, 1], [3, 4]]}, "do not reach the bounds 0-5"),
        ({"fragments": [[0, 1], [3, 9]]}, "out of range"),
        ({"char_fragments": [[0, 8], [20, 25]]}, "0-8 disagrees"),
        ({"fragments": [[0, 1], [4, 5]], "char_fragments": [[0, 10], [20, 25]]}, "different tokens"),
    ],
)
def test_bad_fragments_get_the_place_and_the_cause(entity, cause):
    with pytest.raises(InputError, match=cause) as caught:
        parsed(entity, offsets=OFFSETS)
    assert caught.value.place == "test:1, entity 1"


@pytest.mark.parametrize("value", [["severe", "pains"], [], None, 2, [{"begin": 0}]])
def test_a_users_own_key_called_fragments_passes_through(value):
    entity = {"start": 0, "end": 5, "type": "X", "fragments": value}
    assert parsed(entity) == entity


def test_a_users_own_key_makes_way_for_real_fragments():
    entity = parsed({"char_fragments": [[0, 10], [20, 25]], "fragments": "mine"}, offsets=OFFSETS)
    assert entity["fragments"] == [[0, 2], [4, 5]]
    assert entity["source_fragments"] == "mine"


def test_brat_keeps_gaps_in_any_order(converted):
    result = converted(brat("T1\tADR 20 25;0 10\tpains severe leg\nT2\tADR 0 6;15 19;20 25\tsevere foot pains\n"))
    assert [entity["fragments"] for entity in result.entities] == [[[0, 1], [3, 5]], [[0, 2], [4, 5]]]
    assert result.texts == [("ADR", "severe foot pains"), ("ADR", "severe leg pains")]


def test_overlapping_fragments_in_brat_are_merged_and_counted(converted):
    result = converted(brat("T1\tADR 0 6;0 10;20 25\tsevere severe leg pains\n"))
    assert result.texts == [("ADR", "severe leg pains")]
    assert "1 mentions whose fragments overlap" in result.summary


def test_a_line_break_is_no_gap_and_words_are_cut_at_every_fragment(cli):
    source = brat("T1\tX 0 4;5 8;20 26\tmild pre operat\n", "mild\npre- and post- operative pain")
    cli("convert", source, "-o", "a.jsonl")
    (record,) = read_jsonl("a.jsonl")
    assert record["entities"][0]["char_fragments"] == [[0, 8], [20, 26]]
    assert record["tokens"][-3:] == ["operat", "ive", "pain"]


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("keep", ["severe leg pains"]),
        ("span", [TEXT]),
        ("split", ["severe leg", "pains"]),
        ("drop", []),
    ],
)
@pytest.mark.parametrize(
    "value",
    [
        sentence(TEXT, LEG),
        {"text": TEXT, "entities": [{"type": "ADR", "char_fragments": [[0, 10], [20, 25]]}]},
        {"text": TEXT, "spans": [{"label": "ADR", "start": 0, "end": 25, "fragments": [[20, 25], [0, 10]]}]},
        {"words": TEXT.split(), "spans": [{"label": "ADR", "fragments": [[0, 2], [4, 5]], "text": "severe leg pains"}]},
    ],
)
def test_the_choice_applies_to_json(converted, value, choice, expected):
    result = converted(write_jsonl("a.jsonl", [value]), "--discontinuous", choice)
    assert [text for _, text in result.texts] == expected


@pytest.mark.parametrize("name", [name for name in WRITTEN if not FORMATS[name].holds_gaps])
def test_a_writer_counts_the_gaps_that_it_cannot_hold(cli, name):
    if name == "docbin":
        pytest.importorskip("spacy")
    result = cli("convert", write_jsonl("a.jsonl", [PAINS]), "--to", name, "-o", f"out{FORMATS[name].ending}")
    assert "3 mentions read = 1 written + 2 dropped" in result.err
    assert "2 dropped: has gaps" in result.err


def test_versions_vote_by_fragments(converted):
    spaced = {
        "text": "severe  leg and foot pains",
        "entities": [{"type": "ADR", "char_fragments": [[0, 11], [21, 26]]}],
    }
    files = [write_jsonl("a.jsonl", [PAINS]), write_jsonl("b.jsonl", [spaced])]
    assert converted(*files, "--merge", "vote").texts == [("ADR", "severe leg pains")]


def test_a_rejection_keeps_its_gaps(converted):
    rejected = [{"type": "ADR", "char_fragments": [[0, 10], [20, 25]]}]
    value = {"text": TEXT, "entities": [], "nnertk": {"complete": False, "rejected": rejected}}
    (record,) = converted(write_jsonl("a.jsonl", [value]), "--from", "jsonl").records
    assert record["nnertk"]["rejected"][0]["fragments"] == [[0, 2], [4, 5]]


def test_genias_coordinations_can_have_gaps(converted):
    conjuncts = '<cons lex="red*">red</cons> and <cons lex="white*">white</cons> <cons lex="*cell">cells</cons>'
    term = f'<cons sem="(AND G#cell_type G#cell_type)">{conjuncts}</cons>'
    Path("genia.xml").write_text(f"<set><article><title><sentence>{term}</sentence></title></article></set>")
    result = converted("genia.xml", "--from", "genia", "--coordination", "gaps")
    assert result.texts == [("cell_type", "red cells"), ("cell_type", "white cells")]


def random_sentence(random):
    words = random.choices(["leg", "foot", "pain", "and", "Ünï", "7"], k=random.randint(1, 9))
    mentions = set()
    for _ in range(random.randint(1, 4)):
        covered = random.sample(range(len(words)), random.randint(1, len(words)))
        mentions.add(Mention.of_fragments([(index, index + 1) for index in covered], random.choice("AB")))
    return sentence(" ".join(words), *sorted(mentions))


@pytest.mark.parametrize(("name", "output"), [("jsonl", "b.jsonl"), ("statnlp", "b.data"), ("brat", "b")])
def test_random_mentions_survive_a_round_trip(cli, converted, name, output):
    random = Random(7)
    values = [random_sentence(random) for _ in range(100)]
    cli("convert", write_jsonl("a.jsonl", values), "--to", name, "-o", output)
    back = records(converted(output, "--from", name).records)
    assert [record.mentions for record in back] == [record.mentions for record in records(values)]


def test_stats_count_gaps_and_overlap_by_shared_tokens(cli):
    write_jsonl("a.jsonl", [sentence(TEXT, LEG, (3, 4, "PART")), sentence(TEXT, LEG, FOOT, (0, 5, "ADR"))])
    (counts,) = json.loads(cli("stats", "a.jsonl", "--json").out)
    assert counts["with_gaps"] == 3
    assert counts["overlapping"] == 3
    assert counts["crossing_pairs"] == 1
    assert counts["duplicates"] == 0
    assert counts["max_depth"] == 2
