"""Cutting JSON arrays into their items."""

import io
import json
import tracemalloc

import pytest

from nnertk import InputError
from nnertk.io.rows.json_stream import split_values


def split(data):
    return list(split_values(io.BytesIO(data), "a.json"))


def test_each_value_has_its_first_line():
    data = b'\xef\xbb\xbf\n[{"a":\n[{}]},\n\n "b]",[1,\n2],3]\n[]\n{\n"c": 1}\n'
    assert split(data) == [(2, b'{"a":\n[{}]}'), (5, b'"b]"'), (5, b"[1,\n2]"), (6, b"3"), (8, b'{\n"c": 1}')]


@pytest.mark.parametrize("item", [b"9" * 5000, b"1e400", b"1e" + b"9" * 30, b'"\\ud800"', b'"\xe9"', b'"\\\\"'])
def test_an_odd_item_is_left_for_the_decoder(item):
    assert split(b"[" + item + b",1]") == [(1, item), (1, b"1")]


@pytest.mark.parametrize(
    ("data", "line"),
    [
        (b'[{"a": 1},\n]', 2),
        (b'[{"a": 1}\n{"a": 2}]', 2),
        (b'[{"a": 1},\n{"a":\nNaN}]', 3),
        (b'[{"a": 1}]\nmore', 2),
        (b'[{"a": 1}]\n]', 2),
        (b'["a",\n"b,', 2),
    ],
)
def test_a_fault_has_its_line(data, line):
    with pytest.raises(InputError, match=rf"a\.json:{line}: broken JSON.* Mend it"):
        split(data)


def test_an_array_that_is_cut_short_anywhere_is_refused():
    data = json.dumps([{"a": ["b,", {}]}, "c]", 12, [3]]).encode()
    for length in range(1, len(data)):
        with pytest.raises(InputError, match="broken JSON"):
            split(data[:length])


def test_deep_nesting_takes_little_memory():
    item = b'{"a":' + b"[" * 20_000 + b"]" * 20_000 + b"}"
    tracemalloc.start()
    try:
        assert split(b"[" + item + b"]") == [(1, item)]
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2**24
