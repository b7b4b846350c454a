import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argyll.model.definitions.scripts import Script, ScriptError, Site, Use
from argyll.model.limits import MIB, Limits
from argyll.model.values.json import dumps, same
from argyll.scripts import Scripts

scripts = Scripts(Limits(script_ms=100, script_memory_bytes=8 * MIB))
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)


def lua(text, use=Use.STEP, /, **values):
    return scripts.evaluate(Site(Script("lua", text), use, tuple(values)), values)


def fails(message):
    return pytest.raises(ScriptError, match=re.escape(message))


PARTS = re.split(" ", "return x = ( ) { } [[ ]] ' \\ 1 .. if then end -- é \n")
texts = st.text(st.characters(exclude_categories=()))
values = st.recursive(
    st.booleans()
    | st.integers(-(2**63), 2**63 - 1)
    | st.floats(allow_nan=False, allow_infinity=False)
    | texts,
    lambda inner: st.lists(inner | st.none()) | st.dictionaries(texts, inner),
    max_leaves=12,
)


@seeded
@given(values)
def test_any_value_that_lua_can_hold_comes_back_unchanged(value):
    assert same(lua("return v", v=value), value)


@seeded
@given(texts | st.lists(st.sampled_from(PARTS)).map(" ".join))
def test_any_text_compiles_or_is_refused_with_its_place(text):
    try:
        scripts.check(Site(Script("lua", text), Use.STEP, ()))
    except ScriptError as error:
        assert re.match(r"line \d+, column \d+: ", str(error))


@pytest.mark.parametrize(
    "text, message",
    [
        ("local a = 'é'\nlocal b = 'é' + * 2", "line 2, column 17: unexpected symbol near '*'"),
        ("return {", "line 1, column 9: unexpected symbol near <eof>"),
        ("x = 1\r\nelse", "line 2, column 1: <eof> expected near 'else'"),
        ("\x1bLua", "attempt to load a binary chunk"),
    ],
)
def test_a_syntax_error_has_its_line_and_column(text, message):
    with fails(message):
        lua(text)


@pytest.mark.parametrize(
    "text, message",
    [
        ("local a = 1\nreturn a + order.total", "line 2: attempt to index a nil value (global 'order')"),
        ("\n\nerror('no stock')", "line 3: no stock"),
        ("error({code = 7})", 'line 1: {"code":7}'),
        ("\nlocal found = has('text', 1)", "line 2: bad argument #1 to 'has'"),
        ("return array(1, 2)", "'array' takes one table"),
    ],
)
def test_an_error_at_run_time_has_its_line(text, message):
    with fails(message):
        lua(text)


@pytest.mark.parametrize(
    "text, expected",
    [
        ("return 6 / 2", "3"),
        ("return 0.1 + 0.2", "0.30000000000000004"),
        ("return math.maxinteger", "9223372036854775807"),
        ("return {{}, array(), array({})}", "[{},[],[]]"),
        ("return {b = 1, c = 2, a = 3}", '{"a":3,"b":1,"c":2}'),
        ("table.remove(full) table.remove(full) return full", "[]"),
        ("holed[1] = 5 return holed", "[5,null,3,null]"),
        ("holed[3] = nil return holed", "[1]"),
        ("local t = {} return {t, t}", "[{},{}]"),
        ("return setmetatable({1}, {__index = error, __len = error, __pairs = error})", "[1]"),
        ("return", "null"),
    ],
)
def test_results_become_json(text, expected):
    assert dumps(lua(text, full=[1, 2], holed=[1, None, 3, None])) == expected


@pytest.mark.parametrize(
    "text, message",
    [
        ("return {a = {0/0}}", "result.a[1] is not a finite number"),
        ("return math.huge", "not a finite number"),
        ("return {f = type}", "result.f is a function"),
        ("local t = {} t.t = t return t", "contains itself"),
        (r"return '\xff'", "not UTF-8"),
        (r"return '\u{D800}'", "not UTF-8"),
        (r"return {['\xff'] = 1}", "not UTF-8"),
        ("return {1, nil, 3}", "gap at position 2"),
        ("return {[math.maxinteger] = 1}", "gap at position 1"),
        ("return {1, a = 2}", "both positions and string keys"),
        ("return {[0] = 1}", "neither a string nor a position"),
    ],
)
def test_a_result_with_no_json_form_is_an_error(text, message):
    with fails(message):
        lua(text)


def test_values_may_be_nested_to_the_limit_and_no_deeper():
    deep = []
    for _ in range(99):
        deep = [deep]
    assert lua("return v", v=deep) == deep
    with fails("deeper than 100 levels"):
        lua("return {v}", v=deep)


@pytest.mark.parametrize("number", [2**63, -(2**63) - 1, 10**400])
def test_an_integer_beyond_64_bits_is_refused_rather_than_rounded(number):
    with fails("does not fit in Lua's 64 bits"):
        lua("return v[1]", v=[number])


def test_an_input_hides_a_library_name_even_when_it_is_absent():
    site = Site(Script("lua", "return {type == nil, table}"), Use.STEP, ("type", "table"))
    assert scripts.evaluate(site, {"table": 4}) == [True, 4]


@pytest.mark.parametrize("use", [Use.PREDICATE, Use.MATCH])
def test_a_condition_must_give_a_boolean(use):
    assert lua("return value > 1", use, value=1) is False
    with fails("must return true or false, and returned 1"):
        lua("return value", use, value=1)


def test_a_script_has_only_the_allowed_globals():
    names = lua("local names = {} for name in pairs(_G) do names[#names + 1] = name end return names")
    allowed = """_G _VERSION array assert error format_time getmetatable has has_prefix ipairs math next pairs
        parse_json parse_time pcall rawequal rawget rawlen rawset select setmetatable shift_time string
        table this tonumber tostring type utf8 xpcall"""
    assert sorted(names) == allowed.split()
    assert lua("return {getmetatable(''), ('').dump == nil}") == [False, True]


def test_nothing_is_left_for_the_next_evaluation():
    probe = "return {seen == nil, ('a'):upper(), math.pi > 3, math.random(1 << 40)}"
    before = lua(probe)
    lua("seen = 1 string.upper = string.lower math.pi = 0 math.randomseed(7) has = nil")
    assert lua(probe) == before
    with fails("can't have __gc"):
        lua("setmetatable({}, {__gc = function() end})")


def test_random_numbers_follow_the_inputs_and_never_the_clock():
    assert lua("return math.random(1 << 40)", id=1) != lua("return math.random(1 << 40)", id=2)
    assert lua("return {math.randomseed()}") == {}


def test_a_script_changes_only_its_own_copy_of_an_input():
    order = {"lines": [1]}
    assert lua("order.lines[2] = 2 return order", order=order) == {"lines": [1, 2]}
    assert order == {"lines": [1]}


def test_pcall_catches_ordinary_errors():
    assert lua("return {pcall(error, 'x')}") == [False, "x"]
    assert lua("return {xpcall(error, string.upper, 'x')}") == [False, "X"]


@pytest.mark.parametrize(
    "text, message",
    [
        ("\nwhile true do end", "line 2: the script ran past its time limit of 100 ms"),
        ("while true do pcall(function() while true do end end) end", "line 1: the script ran past"),
        ("return xpcall(function() while true do end end, tostring)", "time limit"),
        ("return string.find(string.rep('a', 2000), 'a-a-a-b')", "time limit"),
        ("local t = {} for i = 1, 60 do t = {t, t} end return t", "time limit"),
        ("local s = 'x'\nwhile true do s = s .. s end", "line 2: the script needs more than 8 MiB"),
        ("return pcall(string.rep, 'x', 1e9)", "more than 8 MiB"),
        ("local function f() return 1 + f() end return f()", "more than 8 MiB"),
    ],
)
def test_a_runaway_script_fails_and_the_next_one_runs(text, message):
    with fails(message):
        lua(text)
    assert lua("return #('x'):rep(3e6)") == 3_000_000


@pytest.mark.parametrize("value", ["x" * 9 * MIB, [[]] * 500_000], ids=["text", "tables"])
def test_inputs_too_large_for_the_memory_are_an_error(value):
    with fails("8 MiB of memory"):
        lua("return 1", v=value)
