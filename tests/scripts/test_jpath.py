import copy
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argyll.model.definitions.scripts import Script, ScriptError, Site, Use
from argyll.model.limits import MIB, Limits
from argyll.model.values.json import MISSING, dumps
from argyll.scripts import Scripts

scripts = Scripts(Limits(script_ms=100, script_memory_bytes=MIB))
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)

ORDER = {"id": "A1", "held": False, "lines": [{"sku": "a", "n": 1}, {"sku": "b", "n": 3, "tags": ["x"]}]}


def jpath(text, document, use=Use.OUTPUT_MAPPING):
    return scripts.evaluate(Site(Script("jpath", text), use, ("value",)), {"value": document})


def fails(message):
    return pytest.raises(ScriptError, match=re.escape(message))


documents = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=10,
)
PARTS = [
    "$",
    "$",
    "@",
    ".a",
    "..",
    "..a",
    ".*",
    "[",
    "[?",
    "]",
    "]",
    "(",
    ")",
    "!",
    "!(",
    "*",
    ",",
    ":",
    "0",
    "-1",
    "1.5",
    "'a'",
    '"b"',
    "true",
    "null",
    "==",
    "<",
    "&&",
    "||",
    "=",
    "|",
    "`",
    "\\",
    "x",
]


@seeded
@given(documents)
def test_any_value_comes_back_unchanged(document):
    assert dumps(jpath("$", document)) == dumps(document)
    assert jpath("$[0] == $[1]", [document, copy.deepcopy(document)]) is True


@seeded
@given(st.text())
def test_any_name_can_be_selected_in_quotes(name):
    assert jpath(f"$[{json.dumps(name)}]", {name: 1, name + "x": 2}) == 1


@settings(seeded, max_examples=600)
@given(st.text() | st.lists(st.sampled_from(PARTS), max_size=7).map(lambda parts: "$" + "".join(parts)))
def test_any_text_is_refused_with_its_place_or_runs_and_changes_nothing(text):
    document = copy.deepcopy(ORDER)
    try:
        jpath(text, document)
    except ScriptError as error:
        assert re.match(r"line \d+, column \d+: ", str(error))
    assert document == ORDER


@pytest.mark.parametrize(
    "text, expected",
    [
        ("$.lines[-1].sku", "b"),
        ("$.lines[::-1].n", [3, 1]),
        ("$.lines[::0]", MISSING),
        ("$.lines[1, 0, 9].n", [3, 1]),
        ("$['held', 'id']", [False, "A1"]),
        ("$..[0]", [{"sku": "a", "n": 1}, "x"]),
        ("$..tags[0]", "x"),
        ("$.lines[?@.tags[?@ == 'x']].sku", "b"),
        ("$.lines[?@.n < $.lines[1].n].sku", "a"),
        ("$.lines[?!(@.n > 1 && @.tags)].sku", "a"),
        ("$[?@ == false]", False),
        ("$.id[0]", MISSING),
        ("$.id[:]", MISSING),
        ("$.id.*", MISSING),
        ("$['*']", MISSING),
        ("$.lines['0']", MISSING),
        ("\n  $.id\r\n", "A1"),
    ],
)
def test_a_query_gives_its_one_node_or_an_array_of_several(text, expected):
    assert jpath(text, ORDER) == expected


@pytest.mark.parametrize("name", ["where", "true", "null", "größe", "価格", "_1"])
def test_a_dotted_name_is_never_a_keyword(name):
    assert jpath(f"$.{name}", {name: 1}) == 1


@pytest.mark.parametrize(
    "text, document, expected",
    [
        ('$ == "air"', "air", True),
        ("'air' == @", "air", True),
        ("$", "", True),
        ("$.held", {"held": 0}, True),
        ("$[?@.held]", [{"held": False}], True),
        ("$[?@ == false]", [False], True),
        ("!$.held", {}, True),
        ("$ == 1", True, False),
        ("$ == 1", "1", False),
        ("$ == 1e0", 1, True),
        ("$ < 2", True, False),
        ("$ < 2", "1", False),
        ("$ >= null", None, True),
        ("$.a == null", {}, False),
        ("$.a != null", {}, True),
        ("$.a <= $.b", {}, True),
        ("$[0] == $[1]", [[1], [True]], False),
        ("$[0] < $[1]", [[1], [2]], False),
        ("$ == 7615917337495251231", 7615917337495251230, False),
        ("$.a || $.b && $.c", {"a": 1}, True),
        ("($.a || $.b) && $.c", {"a": 1}, False),
        ("!($.a || $.b)", {"b": 1}, False),
        (r"$ == 'it\'s \u00e9\n\"'", "it's é\n\"", True),
    ],
)
def test_a_condition_is_tested_once_against_the_whole_document(text, document, expected):
    assert jpath(text, document, Use.MATCH) is expected


@pytest.mark.parametrize("text", ["$.ok", "!$.ok", "$.n > 0 && $['ok']", "!($.n < 0 || $.ok)", "$.all[0]"])
@pytest.mark.parametrize("value", [False, None])
def test_a_path_alone_is_never_taken_for_true_when_its_value_says_no(text, value):
    with fails(f"this one is {dumps(value)}; compare it"):
        jpath(text, {"ok": value, "n": 1, "all": [value]}, Use.MATCH)


def test_no_node_is_an_error_outside_an_output_mapping():
    with fails("$.total selects nothing"):
        jpath("$.total", ORDER, Use.INPUT_MAPPING)


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "line 1, column 1: the script ends too soon"),
        ("$.a ==", "column 7: the script ends too soon"),
        ("$.a &&\n  length($.b) > 1", "line 2, column 3: functions such as length() are not supported"),
        ("$.a =~ 'x+'", "regular expressions are not supported"),
        ("$.a.`sub(/x/, y)`", "column 4: unexpected '.'"),
        ("$.a = 1", "compare with =="),
        ("$.n-1 > 0", "there is no arithmetic"),
        ("$.n * 2", "unexpected '*'"),
        ("$.lines.0", "positions as [0]"),
        ("$.status == approved", "text needs quotes"),
        ("status", "a path starts with $ or @"),
        ("$.a == 'x", "the string has no end"),
        (r"$['\q']", "unknown escape"),
        ("$[0, 'a']", "one pair of brackets"),
        ("$[1.5]", "must be an integer"),
        ("$.a == 1e999", "too large"),
        ("$.lines[*].n > 1", "column 14: only a path of single names and positions can be compared"),
        ("true", "a literal must be compared"),
        ("$.a][?$.b", "column 4: unexpected ']'"),
        pytest.param("(" * 5000 + "$" + ")" * 5000, "nested deeper than 32", id="deep"),
        pytest.param("$" + ".a" * 20_000, "more than 10000 parts", id="long"),
    ],
)
def test_what_is_wrong_or_unsupported_is_refused_with_the_reason(text, message):
    with fails(message):
        scripts.check(Site(Script("jpath", text), Use.MATCH, ("value",)))


def test_a_long_path_or_chain_needs_no_deep_stack():
    assert jpath("$" + ".a" * 5000, {}) is MISSING
    assert jpath("||".join(["$.a"] * 2000), {}) is False


@pytest.mark.parametrize(
    "text, message",
    [
        ("$" + "..*" * 12 + ".nope", "time limit"),
        ("$.rows[?$.rows[?$.rows[?$.nope]]]", "time limit"),
        ("$.rows[?$.rows != $.rows]", "time limit"),
        ("$" + "['deep', 'deep']" * 9, "larger than the limit"),
    ],
)
def test_a_runaway_query_ends_within_the_limits(text, message):
    deep = {}
    for _ in range(60):
        deep = {"deep": deep}
    with fails(message):
        jpath(text, {**deep, "rows": list(range(5000))})
