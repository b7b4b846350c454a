import json
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from argyll.files import BadFile
from argyll.files.reading import Definitions, read_json
from argyll.files.yaml_text import read_yaml, write_yaml
from argyll.model.values.json import dumps

EXAMPLE = Path(__file__).parent / "shop_files"
TEXT = "---\n".join((EXAMPLE / name).read_text() for name in sorted(each.name for each in EXAMPLE.iterdir()))
FILES = [*YAML(typ="safe").load_all(TEXT)]
BUNDLE = {
    "triggers": [],
    "connections": [],
    "spaces": [],
    "schedules": [],
    **{kind: [each for file in FILES for each in file.get(kind, [])] for kind in ("steps", "feeds")},
}
EACH = [*BUNDLE["steps"], *BUNDLE["feeds"]]

SAVED = {
    "documents.yaml": TEXT.encode(),
    "bom.yaml": TEXT.encode("utf-8-sig"),
    "joined.yaml": TEXT.replace("---\n", "---\n\N{BYTE ORDER MARK}").encode("utf-8-sig"),
    "utf-16.yaml": TEXT.encode("utf-16"),
    "crlf.yaml": TEXT.replace("\n", "\r\n").encode(),
    "separators.yml": f"%YAML 1.2\n---\n{TEXT}---\n# nothing\n---\n".encode(),
    "list.yaml": write_yaml(EACH).encode(),
    "singles.yaml": "---\n".join(map(write_yaml, EACH)).encode(),
    "json.yaml": json.dumps(BUNDLE, indent="\t").encode(),
    "notepad.JSON": json.dumps(BUNDLE, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"),
    "lines.json": "\n".join(map(json.dumps, EACH)).encode(),
}

awkward = st.text(" \n\t\r\0\x1b\x85\u2028\ufeff\ud800#:-?|>'\"\\{[,&*!%@`<=~._0exé😀", max_size=8)
texts = awkward | st.sampled_from(
    ["no", "null", "True", "1e3", ".5e3", "0o7", "1_000", "<<", "---", "a\n b\n\n"]
)
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@pytest.fixture
def read(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def bundle_of(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return Definitions([name]).bundle()

    return bundle_of


@pytest.mark.parametrize("name", SAVED)
def test_the_example_is_the_same_however_it_is_saved(read, name):
    assert read(name, SAVED[name]) == BUNDLE


def test_a_folder_gives_each_visible_file_below_it_once(tmp_path):
    for name in ("a.yaml", "deep/b.YML", "deep/c.json", "d.txt", ".git/e.yaml", "._f.yaml", "g.yaml~"):
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        path.write_text(json.dumps({"id": path.stem, "type": "script"}))
    (tmp_path / "empty.yaml").touch()

    bundle = Definitions([str(tmp_path), str(tmp_path / "deep/../a.yaml")]).bundle()

    assert [step["id"] for step in bundle["steps"]] == ["a", "b", "c"]


def test_a_kind_is_told_by_its_fields(read):
    text = "[{id: a, type: flow, flow: {}}, {id: a, fold: {}}, {id: a, qbe: []}, {id: a, cron: x, flow: {}}]"
    text += "\n---\n{id: a, events: {}, script: {}}\n---\n{id: a, base_url: x}"

    bundle = read("all.yaml", text)

    kinds = {kind: list(definition)[1] for kind, [definition] in bundle.items()}
    assert kinds == {
        "steps": "type",
        "feeds": "fold",
        "spaces": "qbe",
        "schedules": "cron",
        "triggers": "events",
        "connections": "base_url",
    }


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        *((text, text) for text in ("no", "on", "y", "2026-01-01", "12:30", "1_000", "0b1", "=", "1.2.3")),
        (
            "[true, FALSE, ~, null, 10, 0o10, 0x10, 1e3, -.5]",
            [True, False, None, None, 10, 8, 16, 1e3, -0.5],
        ),
        *((text, text) for text in ("02134", "00", "-007", "01.10", "+441632960000")),
        ("[0, -0.5, 0e1, +5, 5., +.5]", [0, -0.5, 0.0, 5, 5.0, 0.5]),
        (str(2**200), 2**200),
        ("['1', \"true\", !!str 2]", ["1", "true", "2"]),
        ("{1: a, true: b, null: c}", {"1": "a", "true": "b", "null": "c"}),
        ('"\\ud83d\\ude00"', "😀"),
        ("[&a {x: 1, y: 2}, {y: 3, <<: *a}]", [{"x": 1, "y": 2}, {"x": 1, "y": 3}]),
    ],
)
def test_yaml_is_1_2(written, meant):
    [node] = read_yaml("file", written)

    assert json.dumps(node.json()) == json.dumps(meant)


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("a:\tb\t# why\nc\t:\t[1,\t2]\t\nd:\t\n  e: 'f'\t", {"a": "b", "c": [1, 2], "d": {"e": "f"}}),
        ("a: b\n\t\n \t\n\t# why\nc: d", {"a": "b", "c": "d"}),
        ("-\ta\n-\t{b: c}\n- d:\te", ["a", {"b": "c"}, {"d": "e"}]),
        ("---\t\n- &x\t!!str\t1\t\n- *x\t", ["1", "1"]),
        ("[a\tb, \"c\t\\\td\", 'e\tf']", ["a\tb", "c\t\td", "e\tf"]),
        (
            "a: |\t# code\n  \t# one\n\t\n  two\t\n  \t\n\t\t\t# why\nb: c",
            {"a": "\t# one\n\ntwo\t\n\t\n", "b": "c"},
        ),
    ],
)
def test_a_tab_that_indents_nothing_is_white_space_and_one_in_a_value_stays(written, meant):
    [node] = read_yaml("file", written)

    assert node.json() == meant


def test_top_level_keys_that_hold_anchors_are_set_aside(read):
    text = """\
x-quick: &quick {max_retries: 7}
---
.shared: &shared {type: service, work_config: *quick}
steps: [{id: a, <<: *shared}]
---
x-tags: &tags [b]
id: b
qbe: [*tags]
"""
    bundle = read("a.yaml", text)

    assert bundle["steps"] == [{"id": "a", "type": "service", "work_config": {"max_retries": 7}}]
    assert bundle["spaces"] == [{"id": "b", "qbe": [["b"]]}]


@pytest.mark.parametrize(
    ("reader", "written", "sent"),
    [
        (read_json, "12345678901234567.89", "12345678901234567.89"),
        (read_json, "1e-400", "1e-400"),
        (read_yaml, "+12345678901234567.89", "12345678901234567.89"),
        (read_yaml, "-.12345678901234567890123", "-0.12345678901234567890123"),
        (read_yaml, "12345678901234567891.e2", "12345678901234567891e2"),
    ],
)
def test_a_long_decimal_keeps_its_digits_when_read_and_when_written(reader, written, sent):
    [node] = reader("file", f"[{written}]")
    [again] = read_yaml("file", write_yaml(node.json()))

    assert dumps(node.json()) == dumps(again.json()) == f"[{sent}]"


@settings(max_examples=150)
@given(json_values)
@example({"long key " * 200: "long value\t" * 200, "big": 2**200})
def test_every_value_comes_back_exactly_from_either_format(value):
    text = write_yaml({"value": value})

    assert all(map(str.isprintable, text.split("\n")))
    for [node] in (read_yaml("file", text), read_json("file", json.dumps({"value": value}, indent=1))):
        assert json.dumps(node.json()) == json.dumps({"value": value})


_BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.yaml", "id: a\ntype: x\nid: b", "a.yaml:3:1: duplicate key 'id', first given on line 1"),
        ("a.json", '{"id": 1,\r\n "\\u0069d": 2}', "a.json:2:2: duplicate key 'id', first given on line 1"),
        (
            "a.yaml",
            "{id: a, type: x}\n---\n{id: a, type: x}",
            "a.yaml:3:2: duplicate step id 'a', first given at a.yaml:1:1",
        ),
        ("a.yaml", "id: a\nhttp:\n\tinvoke: x", "a.yaml:3:1: .*not tabs"),
        ("a.yaml", "-\thttp:\n    id: a", "a.yaml:1:2: .*not tabs"),
        ("a.yaml", "id: a\nhttp:\n  \tinvoke: x", "a.yaml:3:3: .*not tabs"),
        ("a.yaml", "- id:\xa0a\n  type: x", "a.yaml:1:3: .*no-break space"),
        ("a.json", "```json\n{}\n```", "a.json:1:1: .*Markdown code fence"),
        ("a.yaml", "id:\xa0a", "a.yaml:1:1: .*no-break space"),
        ("a.yaml", "id: a\n\xa0\xa0type: x", "a.yaml:2:1: .*no-break space"),
        ("a.yaml", "-\xa0id: a", "a.yaml:1:1: .*no-break space"),
        ("a.yaml", "tags: [a,\xa0b]", "a.yaml:1:10: .*no-break space"),
        ("a.yaml", "x: {role:\u202frequired}", "a.yaml:1:5: .*no-break space"),
        ("a.yaml", "timeout: 5\xa0# ms", "a.yaml:1:10: .*no-break space"),
        ("a.yaml", "type: x\u200b", "a.yaml:1:7: .*unusual space .U.200B"),
        ("a.json", '{"id":\xa0"a"}', "a.json:1:7: .*no-break space"),
        ("a.yaml", "[" * 3000 + "]" * 3000, "a.yaml: .*nested too deeply: the limit is 250"),
        ("a.yaml", "{a: " * 1500, "a.yaml: .*nested too deeply"),
        ("a.yaml", f"a: &a {'[' * 200}{']' * 200}\nb: {'[' * 200}*a{']' * 200}", "a.yaml: .*too deeply"),
        ("a.yaml", "id: 'a\ntype: x", "a.yaml:2:8: not valid YAML: .*starts on line 1"),
        ("a.yaml", "id: a\nname: \x1b", "a.yaml:2:7: .*U\\+001B"),
        ("a.yaml", "id: a\nname: café".encode("cp1252"), "a.yaml:2:10: .*save the file as UTF-8"),
        ("a.yaml", "%YAML 1.1\n---\nid: no", "a.yaml:2:1: only YAML 1.2"),
        ("a.yaml", "%YAML 1.3\n---\nid: no", "a.yaml:.*YAML"),
        ("a.yaml", 'id: "\\UFFFFFFFF"', "a.yaml:1:1: not valid YAML"),
        ("a.yaml", "value: .inf", "a.yaml:1:8: inf is not a number that JSON can hold"),
        ("a.yaml", f"value: {'9' * 5000}", "a.yaml:1:8: .*too many digits"),
        ("a.yaml", "value: !!set {}", "a.yaml:1:8: the tag"),
        ("a.yaml", "script: {{ name }}", "a.yaml:1:10: a key must be text"),
        ("a.yaml", "a: &a [*a]", "a.yaml:1:8: \\*a names no anchor"),
        ("a.yaml", _BOMB, "a.yaml:7:40: aliases repeat more than"),
        ("a.yaml", "- " * 2000, "a.yaml: .*nested too deeply"),
        ("a.json", "[" * 2000 + "]" * 2000, "a.json: .*nested too deeply"),
        ("a.json", '{"value": NaN}', "a.json:1:11: NaN is not a number"),
        ("a.json", '{"id": 1,\n}', "a.json:\\d:\\d: not valid JSON: .*comma"),
        ("a.json", "// a Step\n{}", "a.json:1:1: not valid JSON: it has no comments"),
        ("a.yaml", "- id: a\n  name: b", "a.yaml:1:3: cannot tell what this defines"),
        ("a.yaml", "steps: []\nfeed: []", "a.yaml:2:1: feed: unknown field"),
        ("a.yaml", "steps: {id: a}", "a.yaml:1:1: steps: must be a list"),
        ("a.yaml", "steps: [a]", "a.yaml:1:9: a definition must be an object"),
        ("a.yaml", "just words", "a.yaml:1:1: expected a definition"),
        ("a.yaml", "# nothing\n---\n", "found no definitions in a.yaml"),
    ],
    ids=lambda value: ascii(value)[:30],
)
def test_a_mistake_is_named_with_its_place(read, name, content, message):
    with pytest.raises(BadFile, match=f"^{message}"):
        read(name, content)


def test_a_no_break_space_between_words_or_in_quotes_is_text(read):
    [step] = read("a.yaml", "type: x\nname: Prix\xa0:\xa05\xa0€\nid: '\xa0a'")["steps"]
    assert (step["name"], step["id"]) == ("Prix\xa0:\xa05\xa0€", "\xa0a")


def test_a_refused_script_is_said_to_have_a_no_break_space(tmp_path):
    (file := tmp_path / "a.yaml").write_text("script: {language: lua, script: 'return\xa01'}", "utf-8")
    [line] = Definitions([str(file)]).locate("steps[0].script: line 1, column 7: unexpected symbol")
    assert "no-break space" in line
