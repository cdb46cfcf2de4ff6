from collections import Counter
from itertools import combinations, pairwise
from math import log
from pathlib import Path
from random import Random

import pytest

from nnertk.errors import InputError
from nnertk.features.brown import Bigrams, cluster, merges
from nnertk.features.paths import read_paths


def mutual_information(text, clusters):
    """Of neighbours whose words have entered, against how often each cluster occurs in the whole text."""
    of = {word: name for name, words in clusters.items() for word in words}
    tokens = Counter(of.get(word) for sentence in text for word in sentence)
    pairs = Counter((of[a], of[b]) for sentence in text for a, b in pairwise(sentence) if a in of and b in of)
    return sum(times * log(times * tokens.total() / (tokens[a] * tokens[b])) for (a, b), times in pairs.items())


def brute_force(text, words, size):
    clusters = {}

    def merged(pair):
        kept, gone = pair
        return {name: members + clusters[gone] * (name == kept) for name, members in clusters.items() if name != gone}

    waiting = list(enumerate(words))
    while waiting or len(clusters) > 1:
        while waiting and len(clusters) <= size:
            number, word = waiting.pop(0)
            clusters[number] = [word]
        best = max(combinations(clusters, 2), key=lambda pair: mutual_information(text, merged(pair)))
        clusters = merged(best)
        yield best


@pytest.mark.parametrize("size", [2, 4, 30])
@pytest.mark.parametrize("seed", range(3))
def test_the_merges_are_those_of_a_brute_force_search(size, seed):
    random = Random(seed)
    text = [random.choices("abcdefghijk", range(14, 3, -1), k=random.randint(1, 12)) for _ in range(40)]
    bigrams = Bigrams.of(text)
    assert list(merges(bigrams, size)) == list(brute_force(text, bigrams.words, size))


def test_words_that_are_used_alike_share_a_path():
    kinds = [["the", "a"], ["cat", "dog", "owl"], ["sat", "ran"]]
    random = Random(0)
    found = cluster(Bigrams.of([list(map(random.choice, kinds * 5)) for _ in range(40)]), 3)
    paths = {path: {word for other, word, _ in found if other == path} for path, _, _ in found}
    assert sorted(map(sorted, paths.values())) == sorted(map(sorted, kinds))
    assert sorted(map(len, paths)) == [1, 2, 2]
    assert sum(entry.times for entry in found) == 600


def test_the_command_reads_text_and_records(cli, sentences_file):
    Path("more.txt").write_text("Velmora, again.\n\nAnd again.\n")
    assert (
        "in 5 clusters" in cli("features", "clusters", sentences_file, "more.txt", "--clusters", 5, "-o", "paths").err
    )
    assert read_paths(Path("paths")).keys() >= {"Velmora", ",", "sister"}
    assert "\tVelmora\t3\n" in Path("paths").read_text()
    cli("features", "clusters", "more.txt", "--min-count", 2, "-o", "paths")
    assert read_paths(Path("paths")) == {"again": "0", ".": "1"}
    assert "no words" in cli.fails("features", "clusters", "more.txt", "--min-count", 9, "-o", "paths")


@pytest.mark.parametrize(
    "text", ["0\ta\t3\n10\tb\t1", "\ufeff0\ta\t3\r\n\r\n10\tb\t1 \r\n", "0 a 3\n10  b 1\n", "0\ta\n10\tb\n"]
)
def test_paths_as_people_save_them(tmp_path, text):
    (tmp_path / "paths").write_bytes(text.encode())
    assert read_paths(tmp_path / "paths") == {"a": "0", "b": "10"}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0\ta\t3\n\nb\t10\t1\n", "paths:3: .* is not a line"),
        ("0\ta\tmany\n", "paths:1: .* is not a line"),
        ("0\ta\t3\n1\ta\t1\n", "paths:2: 'a' already has another path"),
        ("\n", "no clusters"),
    ],
)
def test_malformed_paths(tmp_path, text, message):
    (tmp_path / "paths").write_text(text)
    with pytest.raises(InputError, match=message):
        read_paths(tmp_path / "paths")
