import json
from collections import Counter

import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnertk.errors import InputError
from nnertk.io.json import decode_json, encode_json, indented_json

EDGES = [sign * (2**bits + step) for sign in (1, -1) for bits in (53, 63, 64, 1100) for step in (-1, 0, 1)]
SCALARS = (
    st.none() | st.booleans() | st.text() | st.sampled_from(EDGES) | st.floats(allow_nan=False, allow_infinity=False)
)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=8)


@given(VALUES | st.sampled_from(EDGES))
def test_every_value_comes_back_with_its_type(value):
    assert repr(decode_json(json.dumps(value), "f")) == repr(value)
    assert repr(json.loads(encode_json(value))) == repr(json.loads(indented_json(value))) == repr(value)


def test_numbers_may_be_keys_and_a_subclass_of_text_is_refused():
    assert encode_json({1: Counter("a")}) == b'{"1":{"a":1}}'
    with pytest.raises(TypeError):
        encode_json([type("Text", (str,), {})("a")])


@given(st.lists(st.text() | st.sampled_from([*map(chr, range(160)), "\u2028"])))
def test_text_has_the_bytes_that_released_caches_and_runs_were_digested_from(words):
    assert encode_json(words) == msgspec.json.encode(words)


@pytest.mark.parametrize("number", ["1", "1" * 30])
@pytest.mark.parametrize(
    ("rest", "line", "cause"),
    [('\n\n"é" 2]', 7, "broken JSON"), ("\nNaN]", 6, "broken JSON"), ('"\\ud800"]', 5, "lone surrogate")],
)
def test_a_fault_has_its_line_whatever_the_numbers(number, rest, line, cause):
    with pytest.raises(InputError, match=f"f:{line}: .*{cause}"):
        decode_json(f"[{number},{rest}", "f", 5)
