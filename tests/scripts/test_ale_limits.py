"""No Ale script outlasts its limits, and no text or value trips the language itself."""

import re
import tracemalloc

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argyll.model.definitions.scripts import Script, ScriptError, Site, Use
from argyll.model.limits import MIB, Limits
from argyll.model.values.json import dumps, same
from argyll.scripts.ale import compile_script
from argyll.scripts.ale.compiler import SPECIAL_FORMS
from argyll.scripts.ale.library import BUILTINS

TIGHT = Limits(script_ms=50, script_memory_bytes=2 * MIB)
PLACE = r"line \d+, column \d+: "
SEEDED = settings(derandomize=True, database=None, deadline=None, max_examples=300)

DOUBLED = "(reduce (lambda (v i) [v v]) 1 (range 60))"
NESTED = "(reduce (lambda (v i) [v]) 1 (range 3000))"


def evaluate(text, limits=TIGHT, **values):
    return compile_script(Site(Script("ale", text), Use.STEP, tuple(values)), limits)(values)


@pytest.mark.parametrize(
    "text",
    [
        "(range)",
        "(range 0 1 0)",
        "(length! (range))",
        "(index-of (range) :never)",
        "(first (filter string? (range)))",
        "(first (mapcat (constantly []) (range)))",
        "(first (drop 1e300 (range)))",
        "(first (partition 1e300 (range)))",
        "(first (for ([a (range)] [b []]) a))",
        "(apply + (range))",
        "(reduce + (map (constantly 0.5) (filter number? (range))))",
        "((lambda-rec f () (f)))",
        "((lambda-rec f (g) (f (lambda () g))) 1)",
        '((lambda-rec f (s) (f (str s s))) "é")',
        "((lambda-rec f (v) (f (seq->vector v v))) [1])",
        "((lambda-rec f (n) (f (* n n))) 3)",
        "((lambda-rec f (n) (f (* n n))) 2/3)",
        DOUBLED,
        f"(str {DOUBLED})",
        f"(eq {DOUBLED} {DOUBLED})",
        f"(object {DOUBLED} 1)",
    ],
)
def test_a_runaway_script_ends_at_a_limit(text):
    with pytest.raises(ScriptError, match=PLACE + ".*(time limit|MiB|4300 digits)"):
        evaluate(text)


@pytest.mark.parametrize(
    "text",
    [
        "((lambda-rec f (n) (+ 1 (f n))) 1)",
        "((lambda-rec f (n) (first (map f [n]))) 1)",
        "((lambda-rec f (n) (for [x [n]] (first (f x)))) 1)",
        "(first (reduce (lambda (s i) (map inc s)) [1] (range 3000)))",
        "(first (reduce (lambda (s i) (concat s [i])) [1] (range 3000)))",
        "((reduce (lambda (f i) (partial f)) + (range 3000)))",
        NESTED,
        f"(str {NESTED})",
        f"(eq {NESTED} {NESTED})",
        f"(object {NESTED} 1)",
        "(reduce (lambda (v i) [v]) 1 (range 101))",
    ],
)
def test_deep_recursion_is_a_script_error(text):
    with pytest.raises(ScriptError, match=PLACE + ".*nested"):
        evaluate(text, Limits())


@pytest.mark.parametrize(
    "grow",
    ["(reduce conj [] xs)", '(reduce str "" (map (constantly "x") xs))', "(reduce assoc {} (zip xs xs))"],
)
def test_a_loop_pays_for_the_value_it_grows_and_not_for_every_copy(grow):
    limits = Limits(script_memory_bytes=3 * MIB)
    assert evaluate(f"(length {grow})", limits, xs=list(range(3000))) == 3000


def test_keys_that_double_at_each_level_compare_quickly():
    tower = "(reduce (lambda (v i) {[v v] 1}) 1 (range 60))"
    assert evaluate(f"(eq {tower} {tower})", Limits()) is True


def test_large_values_are_freed_when_the_evaluation_ends():
    text = '((lambda (s) (let [f (lambda () s)] 1)) (reduce (lambda (s i) (str s s)) "x" (range 22)))'
    compiled = compile_script(Site(Script("ale", text), Use.STEP, ()), Limits())
    tracemalloc.start()
    try:
        compiled({})
        held, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert held < MIB < peak


def test_copies_that_are_kept_are_paid_for():
    with pytest.raises(ScriptError, match="2 MiB"):
        evaluate("(length (map! (partial conj xs) xs))", Limits(script_memory_bytes=2 * MIB), xs=[0] * 3000)


def test_a_function_may_recurse_two_hundred_deep():
    assert evaluate("((lambda-rec f (n) (if (= n 0) 0 (+ 1 (f (dec n))))) 200)") == 200


def test_a_value_at_the_depth_limit_comes_back():
    value = 1
    for _ in range(Limits().json_depth):
        value = [value]
    assert evaluate("v", v=value) == evaluate(dumps(value)) == value


def assert_gives_json_or_says_where(text):
    try:
        dumps(evaluate(text, x={"a": [1, "b"], "b": None}))
    except ScriptError as error:
        assert re.match(PLACE, str(error))


NUMBERS = ["0", "1", "-1", "2.5", "1/2", str(10**400), "(/ 0.0 0)", "(/ 1.0 0)"]
ATOMS = st.sampled_from([*NUMBERS, "x", ":a", "null", "false", "inc", "[]", "{}", "(range 3)", '""', '"é"'])
HEADS = st.sampled_from(sorted({*BUILTINS, *SPECIAL_FORMS}))


def compound(forms):
    items = st.lists(forms, max_size=4).map(" ".join)
    return st.builds("({} {})".format, HEADS, items) | st.builds(
        str.format, st.sampled_from(["({})", "[{}]", "{{{}}}", "(x . [{}])"]), items
    )


@SEEDED
@given(st.text() | st.lists(st.sampled_from([*"()[]{}\"'\\;:.,/ \n01ex-", "#|", "|#", "#t"])).map("".join))
def test_any_text_compiles_or_says_where_it_is_wrong(text):
    assert_gives_json_or_says_where(text)


@SEEDED
@given(compound(st.recursive(ATOMS, compound, max_leaves=8)))
def test_any_forms_give_json_or_say_where_they_are_wrong(text):
    assert_gives_json_or_says_where(text)


TEXTS = st.text(st.characters(exclude_categories=()))
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS,
    lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner),
    max_leaves=10,
)


@settings(SEEDED, max_examples=100)
@given(JSON)
def test_any_json_value_comes_back_unchanged(value):
    rebuild = """((lambda-rec copy (v)
                    (cond [(vector? v) (map copy v)]
                          [(object? v) (seq->object (mapcat (juxt first (comp rest copy)) v))]
                          [:else v])) v)"""
    assert same(evaluate("v", v=value), value)
    assert same(evaluate(rebuild, v=value), value)
