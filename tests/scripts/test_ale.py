"""Ale's corners, its errors and its place in the engine. The reference page holds the plain cases."""

import copy
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from argyll.model.definitions.scripts import Script, ScriptError, Site, Use
from argyll.model.limits import Limits
from argyll.scripts.ale import compile_script


def program(text, names=(), use=Use.STEP):
    return compile_script(Site(Script("ale", text), use, tuple(names)), Limits())


def evaluate(text, use=Use.STEP, **values):
    return program(text, values, use)(values)


@pytest.mark.parametrize(
    ("text", "printed"),
    [
        ("[+5 -010 -2/4 1E2 +1.5e-1]", "[5 -8 -1/2 100.0 0.15]"),
        ("['a;b ':a,b '.5 ': '#true 'a'b]", "[a;b :a,b .5 : #true a'b]"),
        ('[1 #| ; " ( |# 2 #||# #|#||# ;|# "#|;" \' #|x|# y]', '[1 2 "#|;" y]'),
        ('"\\u0041\\\\n"', '"u0041\\\\n"'),
        ("(1 2 . 3)", "(1 . (2 . 3))"),
        ("{1 :a 1.0 :b #t :c [1] :d '(1) :e}", "{#t :c (1) :e 1 :a 1.0 :b [1] :d}"),
        ("(get {{:a [1]} 2} {:a [1]})", "2"),
        ("[(eq 1 #t) (eq 0 #f) (eq [1] [1.0]) (eq [] null) (eq 1 1 2) (eq 1)]", "[#f #f #f #f #f #t]"),
        ("[(eq (range 1) (range 1)) (let [s (range)] (eq s s))]", "[#f #t]"),
        ("[(= 1/10 0.1) (= 9007199254740993 9007199254740992)]", "[#t #f]"),
        ("[(/ 0.0 0) (/ 1 0.0) (/ 1 -0.0) (* 1e308 10) (+ 1/2 1/2)]", "[nan +inf -inf +inf 1]"),
        ("(/ 100000000000000000000 3)", "100000000000000000000/3"),
        (f"(* 1.0 {10**400})", "+inf"),
        ("[1e18 1e19 123456.5 -0.000015 -0.0]", "[1000000000000000000.0 1e+19 123456.5 -1.5e-05 0.0]"),
        ("[(:a {:a null} 1) ({:a null} :a 1) (-1 [1]) (0 null 2)]", "[() () () 2]"),
        ("[('(1 2) 1) ('(1 2) 2) (\"ab\" 2)]", '[(2) () ""]'),
        ('[(rest "") (rest []) (rest \'(1)) (rest {:a 1}) (rest null)]', '["" [] () {} ()]'),
        ("[(rest (range 3)) (rest (range 0)) (cons 9 (range 2))]", "[(1 2) () (9 0 1)]"),
        (
            '[(assoc {} [:b 2]) (assoc {} (cons :b null)) (assoc {} (cons :b "x"))]',
            '[{:b [2]} {:b ()} {:b "x"}]',
        ),
        ('[(conj null 1) (conj "a" 1) (map! inc 5) (reduce + 1 5) (foldr + 5)]', '[(1) (1 . "a") () 1 0]'),
        ('(first (map inc [1 "a"]))', "2"),
        ("(take 1 (filter (lambda (x) (if (zero? x) null (raise x))) (range)))", "(0)"),
        ("(let [s (map inc [1 2])] [s s])", "[(2 3) (2 3)]"),
        ("(let-rec [ones (cons 1 (mapcat (lambda (x) (take 2 ones)) [0]))] (take 2 ones))", "(1 1)"),
        (
            '[(take 2.0 "abc") (drop 2.0 "abc") (range 2.0) (partition 2 3 (range 7))]',
            '[("a" "b") ("c") (0 1) ((0 1) (3 4) (6))]',
        ),
        ("(for ([a [1 2]] [b (range a)]) [a b])", "([1 0] [2 0] [2 1])"),
        ("(map (lambda (f) (f)) (for [i [1 2]] (lambda () i)))", "(1 2)"),
        ("(let* ([a 1] [f (lambda () a)] [a 2]) [(f) a])", "[1 2]"),
        ("((((lambda (a) (lambda (b) (lambda (c) [a b c]))) 1) 2) 3)", "[1 2 3]"),
        (
            "(let-rec ([e (λ (n) (or (= n 0) (o (dec n))))] [o (λ (n) (and (> n 0) (e (dec n))))]) (e 3001))",
            "#f",
        ),
        ("((lambda (f) [(!and (f)) (!or (f))]) (lambda () false))", "[#t #t]"),
        ("((lambda (f) (!and (f))) (lambda () false))", "#t"),
        ("(reduce + (map inc (filter odd? (map inc [0 1 2]))))", "6"),
        ("(let [map vector] (reduce + (map 1 2)))", "3"),
        ('[(eq "a" "a") (eq :a "a") (eq \'a "a") (eq null "")]', "[#t #f #f #f]"),
        ("(let [+ -] (+ 5 3))", "2"),
        ("[(-> 1 (if :a :b)) (some-> false not) (some-> null (raise)) ((comp) 1)]", "[:a #t () 1]"),
        ("[(case null [() 1]) (case 'a ['a 2]) (case true [(false true) 3])]", "[1 2 3]"),
    ],
)
def test_a_form_has_its_value(text, printed):
    assert evaluate(f"(str! {text})") == printed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" ; nothing", "line 1, column 1: the script is empty"),
        ("(+ 1\n  (* 2 3)\n", "line 2, column 10: the script ends where ')' is needed"),
        ("1 #| #| |#", "line 1, column 11: the script ends where '|#' is needed"),
        ("'", "line 1, column 2: the script ends where a form is needed"),
        ("[1 2)", "line 1, column 5: unexpected ')'"),
        ("1) (+ 2", "line 1, column 2: unexpected ')'"),
        ('(str "a)', "line 1, column 6: this string is never closed"),
        ("[a , b]", "line 1, column 4: unexpected ','"),
        ("`a", "line 1, column 1: unexpected '`'"),
        ("{:a}", "line 1, column 1: an object needs a value for every key"),
        ("(1 . 2 3)", "line 1, column 4: a pair is written"),
        ("09", "'09' is not a number"),
        ("1/0", "'1/0' is not a number"),
        ("1e999", "too large"),
        pytest.param("9" * 5000, "at most 4300 digits", id="long integer"),
        pytest.param("0x" + "f" * 4000, "too large", id="long hexadecimal"),
        ("(if true 1\n  (count []))", "line 2, column 4: unknown name 'count'"),
        ("(define x 1)", "unknown name 'define'"),
        ("(when false (inc 1 2))", "line 1, column 13: wrong number of arguments: inc takes 1, got 2"),
        ("(-> [] (nth))", "nth takes 2 to 3, got 1"),
        ("(reduce and [])", "and is a special form"),
        ("(let [a 1 b 2] a)", "line 1, column 6: expected a binding"),
        ("(let ([a 1] [a 2]) a)", "line 1, column 14: 'a' is bound twice"),
        ("(let ([a 1] [b a]) b)", "unknown name 'a'"),
        ("(let [a/b 1] 2)", "namespace"),
        ("(lambda (a))", "expected parameters"),
        ("(cond true 1)", "expected a clause"),
        pytest.param("[" * 5000 + "]" * 5000, "nested deeper than 128", id="deep vectors"),
        pytest.param("'" * 5000 + "a", "nested deeper than 128", id="deep quotes"),
        pytest.param("(-> 1" + " inc" * 2000 + ")", "nested deeper than 128", id="long thread"),
    ],
)
def test_what_does_not_compile_says_why_and_where(text, message):
    with pytest.raises(ScriptError, match=re.escape(message)):
        program(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("(let [n null]\n  (> n 1))", "line 2, column 3: expected a number, got null"),
        ("(+ 1 true)", "line 1, column 1: expected a number, got a boolean"),
        ('(* "a" 3)', "expected a number, got a string"),
        ("(map (lambda (x)\n (/ 1 x)) [0])", "line 2, column 2: division by zero"),
        ("[((lambda (a) a))]", "line 1, column 2: wrong number of arguments: the function takes 1, got 0"),
        ("(apply inc [1 2])", "inc takes 1, got 2"),
        ("(1.5 [])", "expected a function, got a float"),
        ("(for [x 5] x)", "line 1, column 9: expected a sequence, got an integer"),
        ("(let-rec ([a b] [b 1]) a)", "line 1, column 14: 'b' is used before it has a value"),
        ("(let-rec [s (map (lambda (x) (first s)) [1])] s)", "an element of its own"),
        ("(get [1] 0)", "expected an object, got a vector"),
        ("(nth [1] -1)", "position -1 is out of range"),
        ("(append '(1) 2)", "expected a vector or a string, got a list"),
        ("(empty? 0)", "expected a sequence"),
        ("(fold-right + (range 2))", "lazy sequence"),
        ("(partition 0 [1])", "must be positive"),
        ("1\n[inc]", "line 2, column 1: the result holds a function"),
        ("{:a (/ 1.0 0)}", "the result holds +inf"),
        ('{:a 1 "a" 2}', "are both 'a' in JSON"),
    ],
)
def test_what_fails_when_run_says_why_and_where(text, message):
    compiled = program(text)
    with pytest.raises(ScriptError, match=re.escape(message)):
        compiled({})


def test_a_file_with_a_byte_order_mark_and_windows_line_ends_reads_the_same():
    assert evaluate("\ufeff; the sum\r\n(+ 1\r\n 2) ; done") == 3


def test_numbers_are_floats_at_every_depth_of_an_input():
    order = {"id": 2**53 + 1, "lines": [{"n": 2**53}], "to": {"floor": 3}}
    assert evaluate("(str order)", order=order) == (
        "{:id 9007199254740993 :lines [{:n 9007199254740992.0}] :to {:floor 3.0}}"
    )
    assert evaluate("[(eq to {:floor 3.0}) (eq to {:floor 3})]", to=order["to"]) == [True, False]


def test_an_input_without_a_value_is_null():
    assert program("(null? note)", ["note"])({}) is True


def test_an_input_hides_a_built_in():
    assert evaluate("[first (length case)]", first="Ada", case="abc") == ["Ada", 3]


@pytest.mark.parametrize("use", [Use.PREDICATE, Use.MATCH])
def test_a_condition_passes_unless_it_is_false_or_null(use):
    outcomes = [evaluate(text, use) for text in ("false", "null", "true", "0", "[]", "(range)")]
    assert outcomes == [False, False, True, True, True, True]


@pytest.mark.parametrize("use", [Use.INPUT_MAPPING, Use.OUTPUT_MAPPING])
def test_a_mapping_also_sees_its_value_as_value(use):
    assert evaluate("(+ value price)", use, price=2) == 4
    assert evaluate("value", use, price=2) == 2
    assert evaluate("value", use, value=3) == 3


def test_a_step_has_no_value_unless_it_declares_one():
    with pytest.raises(ScriptError, match="unknown name 'value'"):
        program("value", ["price"])


def test_inputs_are_left_as_they_were():
    order = {"lines": [1, 2], "to": {"city": "Oban"}}
    before = copy.deepcopy(order)
    evaluate("[(assoc o (:a . 1)) (dissoc (:to o) :city) (rest o) (conj (:lines o) 3)]", o=order)
    assert repr(order) == repr(before)


def test_one_program_serves_many_threads():
    total = program("(let [by (lambda (x) (* x n))] (reduce + (map by (range 2000))))", ["n"])
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda n: total({"n": n}), range(16))) == [1999000 * n for n in range(16)]
