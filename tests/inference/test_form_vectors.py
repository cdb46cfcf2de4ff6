"""The table of what a network makes of each word's form."""

from concurrent.futures import ThreadPoolExecutor
from random import Random

import numpy as np
import pytest

from nnertk.inputs import form_vectors
from nnertk.inputs.form_vectors import FormVectors


def as_numbers(forms):
    return np.array([[int(form), -int(form)] for form in forms], np.float32)


def read_back(arrays, sentences):
    vectors = arrays["form_vectors"][arrays["forms"]]
    return [[f"{row[0]:.0f}" for row in rows[: len(words)]] for rows, words in zip(vectors, sentences, strict=True)]


def test_each_form_is_computed_once():
    asked = []
    table = FormVectors(lambda forms: asked.append(forms) or as_numbers(forms), 2)
    for sentences in ([["1", "2", "1"], ["3"]], [["3", "1"]], [["4", "2", "5"]]):
        assert read_back(table(sentences), sentences) == sentences
    assert asked == [["1", "2", "3"], ["4", "5"]]


def test_a_small_table_serves_threads_and_never_changes_a_batch_that_is_under_way(monkeypatch):
    monkeypatch.setattr(form_vectors, "_MOST_FORMS", 20)
    random = Random(0)
    batches = [[list(map(str, random.choices(range(99), k=random.randint(1, 15)))) for _ in "ab"] for _ in range(300)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(FormVectors(as_numbers, 2), batches))
    assert list(map(read_back, results, batches)) == batches
    assert max(len(arrays["form_vectors"]) for arrays in results) <= 30


def test_a_call_that_fails_leaves_no_form_without_its_vector():
    table = FormVectors(as_numbers, 2)
    with pytest.raises(ValueError, match="invalid literal"):
        table([["1", "not a number"]])
    assert read_back(table([["2", "1"]]), [["2", "1"]]) == [["2", "1"]]
