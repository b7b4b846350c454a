import copy
import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argyll.model.errors import Invalid
from argyll.model.values.json import LongDecimal, dumps, loads, number, parse, same

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)


@given(VALUES)
def test_any_value_comes_back_exactly(value):
    assert repr(parse(dumps(value).encode("ascii"), 100)) == repr(loads(dumps(value))) == repr(value)


@pytest.mark.parametrize(
    "value", ["\ud800", "\udc00", "\ud800a", "\udc00\ud800", "\ud800\0", -(10**4000), -0.0], ids=range(7)
)
def test_what_the_engine_wrote_is_read_back_exactly(value):
    assert repr(loads(dumps([value]))) == repr([value])


def test_awkward_values_come_back_exactly():
    text = '{"z":"\\u0000\\ud800","__type__":[[],{}],"a":1180591620717411303425}'
    assert dumps(parse(text, 100)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_is_read_however_an_editor_saved_it(encoding):
    assert parse('{"a": "é"}\r\n'.encode(encoding), 100) == {"a": "é"}


@pytest.mark.parametrize(
    "source",
    [
        b"",
        b"{",
        b"{}x",
        b"NaN",
        b"[-Infinity]",
        b"1e999",
        b"1e-" + b"9" * 20,
        b'"\xff"',
        pytest.param(b"9" * 5000, id="long"),
    ],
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
        (number("0.10000000000000000001"), 0.1, False),
        (number("0.10000000000000000001"), number("0.10000000000000000002"), False),
        ([number("0.10000000000000000001")], [number("1.00000000000000000010E-1")], True),
        (number("9007199254740993.0"), 2**53 + 1, True),
        (number("1e-400"), 0, False),
        (number("1e-400"), None, False),
    ],
)
def test_equality_is_that_of_json(a, b, equal):
    assert same(a, b) is same(b, a) is equal


@given(
    st.from_regex(
        r"-?(0|[1-9][0-9]{0,25})(\.[0-9]{1,25})?([eE](-[0-4]?[0-9]{1,2}|\+?[0-9]{1,2}))?", fullmatch=True
    )
)
def test_any_number_keeps_its_value(text):
    assert Decimal(dumps(loads(dumps(parse(text, 1))))) == Decimal(text)


@pytest.mark.parametrize(
    "text",
    ["12345678901234567.890", "9007199254740993.0", "1e-400", "4.9e-324", "-1.00000000000000001E+0300"],
)
def test_a_number_that_a_float_would_round_is_written_as_it_came(text):
    document = f'{{"\\ud800":[{text},"{text}",1.5],"b":{text}}}'
    assert dumps(copy.deepcopy(parse(document, 9))) == document


@pytest.mark.parametrize(
    "text", ["19.90", "0.30000000000000004", "1.5000000000000000000", "0.0", "5e-324", "1E22"]
)
def test_a_number_that_a_float_holds_is_a_plain_float(text):
    assert type(parse(text, 1)) is float


def test_another_layout_keeps_the_digits_too():
    value = {"é": LongDecimal("1e-400")}
    assert dumps(value, json.JSONEncoder(indent=1, ensure_ascii=False).encode) == '{\n "é": 1e-400\n}'
