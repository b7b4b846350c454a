import copy
import json
import math
import re
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argyll.model.definitions.scripts import Script, ScriptError, Site, Use
from argyll.model.limits import Limits
from argyll.model.values.json import MISSING, dumps, same
from argyll.scripts.argex import compile_script

PAGE = (Path(__file__).parents[2] / "docs/reference/argyll-expressions.md").read_text(encoding="utf-8")
TIGHT = Limits(script_ms=50, script_memory_bytes=2**20)
SIXTY = 'split("' + "a" * 60 + '", "")'


def compiled(text, limits=None, use=Use.STEP):
    return compile_script(Site(Script("argyll", text), use, ()), limits or Limits())


def run(text, **inputs):
    return compiled(text)(inputs)


def examples(lines):
    return [tuple(part.strip() for part in line.rsplit("=>", 1)) for line in lines.strip().split("\n")]


def assert_gives(text, expected, inputs):
    if expected.startswith("error: "):
        with pytest.raises(ScriptError, match=rf"^line \d+, column \d+: {expected[7:]} error"):
            compiled(text)(inputs)
    elif expected == "missing":
        assert compiled(text)(inputs) is MISSING
    else:
        assert dumps(compiled(text)(inputs)) == dumps(json.loads(expected))


@pytest.mark.parametrize("text, expected", examples("".join(re.findall(r"```argyll\n(.*?)```", PAGE, re.S))))
def test_the_reference_page_tells_the_truth(text, expected):
    assert_gives(text, expected, json.loads(re.search(r"```json inputs\n(.*?)```", PAGE, re.S)[1]))


RULES = {
    "tokens": r"""
        let größe٣ = 2: größe٣ // why  => 2
        x²  => error: syntax
        $x  => error: syntax
        0x1F  => error: syntax
        1_000  => error: syntax
        1.2.3  => error: syntax
        1e-999  => 0
        length("\ud83d\ude80")  => 1
        "\ud83d"  => error: syntax
        {case: 1, let: 2, null: 3}.case  => 1
        {this}  => error: syntax
        let in = [1], map = 1: map in in  => true
        [1] | map map: map  => [1]
        case {case: 1}.case { 1: 2, 3 }  => error: syntax
        case ({case: 1}).case { 1: 2, 3 }  => 2
        [1,,2]  => error: syntax
        1 ?? 2 ?? 1 / 0  => 1
    """,
    "access": """
        nope?.[1 / 0]  => missing
        nope[1 / 0]  => error: arithmetic
        nope?.a.b  => error: missing
        [nope][0]  => missing
        [5, 6][2 / 2]  => 6
        [5][1e300]  => error: missing
        [5]?.length  => error: type
        "abc"[0]  => error: type
        [nope == gone, nope == null, abs == abs, abs == floor]  => [true, false, true, false]
        [[1] == [true], {a: 1} == {b: 1}, [[]] == [{}], 1 in [true]]  => [false, false, false, false]
        true || 1  => true
        false || 1  => error: type
    """,
    "numbers": """
        [1.1 * 3, 0.9 % 0.3, 8 % -3, 5e-324 / 4, 0 * -1]  => [3.3, 0, 2, 0, 0]
        9007199254740993  => 9007199254740992
        9007199254740993 == 9007199254740992  => true
        floor(9007199254740993) == 9007199254740993  => true
        9007199254740991 + 2  => 9007199254740992
        sum([1e308, 1e308, -1e308])  => 1e308
        sum([1e300, 1e-300, -1e300])  => 1e-300
        [round(0.49999999999999994), round(-0.5), ceil(-0.2), floor(1e300)]  => [0, -1, 0, 1e300]
        [1e-6, 1.5e-7, -0.0, 2.0, 1e20] | map n: length(string(n))  => [8, 6, 1, 1, 21]
        string(123456789012345 * 100000)  => "12345678901234500000"
    """,
    "functions": """
        [lower("ΔΣ") == "δ" + lower("Σ"), lower("İ"), upper("ᾳﬁé")]  => [true, "i", "ᾼﬁÉ"]
        trim("\\u3000\\u001fa\\u0085")  => "\\u001fa"
        [split("", "-"), split("", ""), split("-a-", "-")]  => [[""], [], ["", "a", ""]]
        [keys({"9": 1, "10": 2}), values({"9": 1, "10": 2})]  => [["10", "9"], [2, 1]]
        number("٣")  => error: type
        sum([1, true])  => error: type
        join([1], "")  => error: type
        abs(...[], -1)  => 1
        [floor, ceil][0](1, 2)  => error: function
        let abs = 1: abs(1, 2)  => error: type
        abs  => error: type
    """,
    "patterns": """
        let [a, , _, b = a + 1,] = [1]: b  => 2
        let [a = 1, b = nope] = [nope]: [a, b ?? 2]  => [1, 2]
        let [_ = 1 / 0] = []: 1  => error: arithmetic
        let {a: _, case: c, b: {z = 3} = {}} = {case: 2}: [c, z]  => [2, 3]
        let n = 1: let [n = n + 1] = []: n  => 2
        let _ = 1: _  => missing
        let {} = []: 1  => error: type
        let [] = null: 1  => error: missing
        let [a, {b: a}] = []: 1  => error: syntax
        let {a: b, "a": c} = {}: 1  => error: syntax
        let {"a"} = {}: 1  => error: syntax
        let {case} = {}: 1  => error: syntax
        let [...rest] = []: 1  => error: syntax
    """,
    "pipelines": """
        let id = 1: [[{id: 2}] | map {id}, [{id: 2}] | map {id}: id]  => [[{"id": 1}], [2]]
        [7] | map k, k: k  => [0]
        [[7]] | map k, [k]: k  => [7]
        [[]] | map k, [v = k]: v  => [0]
        [3] | map n: n * n | map square: [n, square]  => [[3, 9]]
        let n = 0: ([3] | map n: n) | map n  => [0]
        ([2, 0] | map d: 6 / d) | any q: q == 3  => true
        [[] | any true, [] | all false, [1, 2] | all n: n < 2]  => [false, true, false]
        [1] | any true | map 1  => error: type
        [1] | map n: n | reduce a = [n ?? 5]: a | map m: [m, n ?? 6]  => [[5, 6]]
        [1, 2, 3] | reduce [a, b] = [0, 1]: [b, a + b]  => [2, 3]
        [4] | map a: 1 | reduce a = 9: a  => 9
        [4] | reduce a = 9, a: a  => 4
        {b: 1, a: 2} | reduce ks = [], k, _: [...ks, k]  => ["a", "b"]
        length([1] | map nope)  => 1
    """,
    "case": """
        case [[7]] { [0] | map [7]: "y", "n" }  => "y"
        case [[1]] { [[0]] | map [a]: a | map [1]: "y", "n" }  => "y"
        let a = 1: case [{a}] { [0] | map {a}: "y", "n" }  => "y"
        case { false: 0, [[1]] | map [a]: a }  => [1]
        case { [1] | any n: n > 0: "y", "n", }  => "y"
        case { let a = 1, b = 1: a == b: case a { 1: 2, 3 }, 0 }  => 3
        case nope { null: 1, gone: 2, 3 }  => 2
        case { true: 1, 2, 3 }  => error: syntax
        case { true: 1, 2  => error: syntax
        case { true: 1, 2 )  => error: syntax
        case {}  => error: syntax
    """,
}


@pytest.mark.parametrize(
    "text, expected", [example for lines in RULES.values() for example in examples(lines)]
)
def test_the_finer_rules_hold(text, expected):
    assert_gives(text, expected, {})


def test_only_unicode_white_space_separates_tokens():
    assert run("1\u2003+\xa0\r\n\u20282") == 3
    with pytest.raises(ScriptError, match="unexpected character"):
        run("1\x1f+ 2")


@pytest.mark.parametrize(
    "text, message",
    [
        ("1 +\n  * 2", "line 2, column 3: syntax error at offset 6: unexpected '*'"),
        ("[1,\n 2", "line 2, column 3: syntax error at offset 6: unexpected end of the script"),
        ('\n "abc', "line 2, column 2: syntax error at offset 2: the string is never closed"),
        ("// why\n\ntotal(1)", "line 3, column 1: function error: there is no function 'total'"),
        ("{\n  a: 1 / 0}", "line 2, column 8: arithmetic error: division by zero"),
        ("{a: 1}\n  .b", "line 2, column 4: missing error: the object has no member 'b'"),
        ("[1] | map n:\n n - x", "line 2, column 4: type error: '-' needs two numbers, not a number and a"),
    ],
)
def test_an_error_says_what_and_where(text, message):
    with pytest.raises(ScriptError, match=re.escape(message)):
        run(text)


@pytest.mark.parametrize("use", [Use.PREDICATE, Use.MATCH])
@pytest.mark.parametrize("text", ["1", "null", "nope"])
def test_a_condition_must_give_a_boolean(use, text):
    assert compiled(f"{text} == {text}", use=use)({}) is True
    with pytest.raises(ScriptError, match="needs a boolean"):
        compiled(text, use=use)({})


def test_a_long_input_integer_keeps_its_digits_until_it_is_computed_with():
    a = 2**70 + 1
    text = "[a == b, a > b, max(a, b), a - b, number(string(a)) == a]"
    assert run(text, a=a, b=a - 1) == [False, True, a, 0, True]
    assert run("a == -1180591620717411303425", a=-a) is True
    for text in ("a + 1", "-a", "abs(a)", "round(a)", "sum([a])", "0.5 * a"):
        with pytest.raises(ScriptError, match="arithmetic error"):
            run(text, a=10**400)


@pytest.mark.parametrize(
    "before, core, after, most",
    [
        ("(", "1", ")", 255),
        ("-", "1", "", 255),
        ("abs(", "1", ")", 255),
        ("{a: ", "1", "}.a", 128),
        ("x ?? ", "1", "", 255),
        ("case { false: 0, ", "1", "}", 255),
        ("", "1", " + 1", 256),
        ("let a = 1: ", "a", "", 256),
        ("", "x", " | reduce a = x: a", 256),
    ],
)
def test_nesting_works_up_to_its_limit_and_is_refused_beyond(before, core, after, most):
    compiled(before * most + core + after * most)({"x": [1]})
    for levels in (most + 1, 2000):
        with pytest.raises(ScriptError, match="limit error"):
            compiled(before * levels + core + after * levels)


def test_patterns_count_as_nesting():
    with pytest.raises(ScriptError, match="limit error"):
        compiled("let " + "[" * 300 + "a" + "]" * 300 + " = x: a")


def test_siblings_do_not_count_as_nesting():
    assert run("[0]" + " | map n: n + 1" * 600) == [600]


def test_only_so_many_arms_are_read_twice():
    arm = "[0] | map [7]: 1, "
    assert run("case 0 {" + arm * 256 + "2}") == 2
    with pytest.raises(ScriptError, match="limit error"):
        compiled("case 0 {" + arm * 257 + "2}")


@pytest.mark.parametrize(
    "text, cause",
    [
        ("let s = SIXTY: s | all (s | all (s | all (s | all (s | all true))))", "time limit"),
        ("(SIXTY | reduce a = 1: [a, a]) == (SIXTY | reduce a = 1: [a, a])", "time limit"),
        ('SIXTY | reduce s = "x": s + s', "memory"),
        ('SIXTY | reduce s = "xx": join(split(s, ""), s)', "memory"),
        ("SIXTY | reduce a = [1]: [...a, ...a]", "memory"),
        ("SIXTY | reduce a = 1: [a, a]", "larger"),
        ('let s = (split("0123456789abcdef", "") | reduce s = "x": s + s): SIXTY | map s', "larger"),
        ("SIXTY | reduce a = 1: [[a]]", "deeper than 100"),
        ("SIXTY | reduce n = 9: n * n", "too large"),
    ],
)
def test_a_runaway_script_ends_with_its_cause(text, cause):
    with pytest.raises(ScriptError, match=rf"^line 1, column \d+: .*({cause})"):
        compiled(text.replace("SIXTY", SIXTY), TIGHT)({})


def test_values_nested_beyond_pythons_recursion_limit_can_be_compared():
    assert run("(xs | reduce a = 1: [a]) == (xs | reduce a = 1: [a])", xs=[0] * 5000) is True


def test_memory_that_is_no_longer_used_does_not_count():
    program = compiled("xs | reduce seen = [], x: [...seen, x]", Limits(script_memory_bytes=2**20))
    assert program({"xs": list(range(2000))}) == list(range(2000))


def test_threads_share_a_program_but_not_its_bindings():
    program = compiled("let own = n: xs | reduce total = 0: total + own")
    with ThreadPoolExecutor(8) as pool:
        totals = pool.map(lambda n: program({"n": n, "xs": [0] * 5000}), range(16))
    assert list(totals) == [n * 5000 for n in range(16)]


def test_changing_a_result_does_not_change_the_next():
    program = compiled("[1, 2]")
    program({}).clear()
    assert program({}) == [1, 2]


seeded = settings(derandomize=True, database=None, deadline=None, max_examples=200)
floats = st.floats(allow_nan=False, allow_infinity=False)
amounts = st.builds(lambda n, places: n / 10**places, st.integers(-(10**16), 10**16), st.integers(0, 6))
operands = floats | amounts | st.integers(-(2**54), 2**54)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | floats | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=4),
    max_leaves=10,
)
WORDS = 'x y _ 1 0.5 "a" " true null this case let in map any reduce max ... ?. ?? && == <'
fragments = st.sampled_from([*WORDS.split(), *"()[]{}.,:|+-/!=", "x:", "| map", "case {", "[x]"])
FORMS = [
    *(f"(@ {sign} @)" for sign in ("+", "-", "*", "/", "%", "<", "==", "in", "&&", "??")),
    *(f"{name}(@)" for name in ("length", "sum", "round", "upper", "number", "string", "values", "-", "!")),
    *("[@, ...@]", "{...@, [@]: @}", "@?.[@]", "(@)(@)", "join(@, @)", "split(@, @)", "case (@) {@: @, @}"),
    *("(let [x, {y = @}] = @: @)", "(@ | map x, y: @ | all @)", "(@ | reduce x = @, y: @)"),
]
expressions = st.recursive(
    st.sampled_from(["x", "y", "nope", "this", "1", "0.5", '"a"', "[1, 2]", "true", "max"]),
    lambda inner: st.builds(
        lambda form, parts: re.sub("@", lambda _: parts.pop(), form),
        st.sampled_from(FORMS),
        st.lists(inner, min_size=4, max_size=4),
    ),
    max_leaves=12,
)


@seeded
@given(st.text() | st.lists(fragments, max_size=14).map(" ".join))
def test_any_text_compiles_or_gives_a_compile_error(text):
    try:
        assert callable(compiled(text))
    except ScriptError as error:
        assert re.match(r"line \d+, column \d+: (syntax|function|limit) error", str(error))


@seeded
@given(expressions, json_values, json_values)
def test_any_expression_gives_json_or_an_error_and_leaves_its_inputs_alone(text, x, y):
    inputs, program = copy.deepcopy({"x": x, "y": y}), compiled(text)
    try:
        result = program(inputs)
        assert result is MISSING or same(json.loads(dumps(result)), result)
    except ScriptError as error:
        assert re.match(r"line 1, column \d+: ", str(error))
    assert dumps(inputs) == dumps({"x": x, "y": y})


@seeded
@given(json_values)
def test_any_json_value_comes_back_unchanged(value):
    assert same(run("let [v] = [x]: {v}.v", x=value), value)


@seeded
@given(operands, operands)
def test_arithmetic_is_that_of_exact_fractions_rounded_once(a, b):
    x, y = Fraction(repr(float(a))), Fraction(repr(float(b)))
    exact = {"a + b": x + y, "sum([a, b])": x + y, "a - b": x - y, "a * b": x * y}
    if y:
        exact |= {"a / b": x / y, "a % b": x - y * math.trunc(x / y)}
    for text, fraction in exact.items():
        if abs(fraction) < 2**1024 - 2**970:
            assert run(text, a=a, b=b) == float(fraction), text
        else:
            with pytest.raises(ScriptError, match="too large"):
                run(text, a=a, b=b)


@seeded
@given(floats)
def test_a_number_survives_being_written_as_text(number):
    assert run("number(string(n))", n=number) == number
