import pytest
from hypothesis import given
from hypothesis import strategies as st

from argyll.model.errors import Invalid
from argyll.model.values import dumps, parse, same

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(VALUES)
def test_any_value_comes_back_exactly(value):
    assert repr(parse(dumps(value).encode("ascii"), 100)) == repr(value)


def test_awkward_values_come_back_exactly():
    text = '{"z":"\\u0000\\ud800","__type__":[[],{}],"a":1180591620717411303425}'
    assert dumps(parse(text, 100)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_read_however_an_editor_saved_it(encoding):
    assert parse('{"a": "é"}\r\n'.encode(encoding), 100) == {"a": "é"}


@pytest.mark.parametrize(
    "source",
    [b"", b"{", b"{}x", b"NaN", b"[-Infinity]", b"1e999", b'"\xff"', pytest.param(b"9" * 5000, id="long")],
)
def test_what_is_not_json_is_refused(source):
    with pytest.raises(Invalid, match="not valid JSON") as refusal:
        parse(source, 100)
    assert "sys." not in str(refusal.value)


@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
@pytest.mark.parametrize("too_deep", [101, 100_000])
def test_the_depth_limit_is_exact(opening, closing, too_deep):
    assert parse(opening * 100 + "1" + closing * 100, 100)
    with pytest.raises(Invalid, match="deeper than 100"):
        parse(opening * too_deep + "1" + closing * too_deep, 100)


@pytest.mark.parametrize(
    ("a", "b", "equal"),
    [
        (1, 1.0, True),
        ({"a": 1, "b": [2]}, {"b": [2.0], "a": 1}, True),
        (True, 1, False),
        ([{"a": False}], [{"a": 0}], False),
        ([], {}, False),
        ([1], [1, 1], False),
        ({"a": None}, {}, False),
        (2**53 + 1, float(2**53), False),
    ],
)
def test_equality_is_that_of_json(a, b, equal):
    assert same(a, b) is same(b, a) is equal
