import json
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parent / "shop_files"

DOUBLE = """\
id: double
type: script
script:
  language: argyll
  script: "{ twice: n * 2 }"
tags: [maths]
attributes:
  n: {role: required}
  twice: {role: output}
"""


def save(**contents):
    for name, text in contents.items():
        Path(f"{name}.yaml").write_text(text)


def test_apply_tells_what_it_changed_and_a_dry_run_changes_nothing(argyll, api):
    save(double=DOUBLE)
    assert "nothing is stored" in argyll("apply", "--dry-run", ".").stdout
    assert api.read("/engine/steps")["steps"] == []

    assert argyll("apply", ".").stdout == "created    step/double\n1 created, 0 updated, 0 unchanged.\n"
    again = argyll("apply", "-", "--json", input=DOUBLE.replace("maths", "sums"))

    assert json.loads(again.stdout) == {
        "created": [],
        "updated": ["step/double"],
        "unchanged": [],
        "outdated": {"double": 0},
    }


@pytest.mark.parametrize(("flags", "name"), [([], "all.yaml"), (["--json"], "all.json")])
def test_what_export_prints_is_applied_unchanged(argyll, api, service, flags, name):
    Path("example.yaml").write_text(
        "---\n".join(file.read_text() for file in EXAMPLE.iterdir()).replace(
            "http://127.0.0.1:8081", service.url
        )
    )
    argyll("apply", "example.yaml")
    odd = {
        "no": ["on", "2026-01-01", "1e3", 2**80, 1e22, 1.0, "\0\x1b\x85\ud800é", " a\n\tb\n", {}, [], None]
    }
    flow = {"goals": ["report-revenue"], "inputs": odd}
    api.register(
        spaces=[{"id": "1.0", "description": "two\nlines", "qbe": [["shop"]]}],
        schedules=[{"id": "true", "cron": "0 0 29 2 *", "flow": flow}],
        triggers=[
            {
                "id": "no",
                "events": {"types": ["flow_failed"]},
                "script": {"language": "argyll", "script": "null"},
            }
        ],
    )

    Path(name).write_bytes(argyll("export", *flags).stdout_bytes)

    assert argyll("apply", name).stdout.endswith("0 created, 0 updated, 12 unchanged.\n")
    assert "next_run" not in Path(name).read_text()


def test_an_empty_catalog_can_be_exported_and_applied(argyll):
    assert (
        argyll("apply", "-", input=argyll("export").stdout).stdout == "0 created, 0 updated, 0 unchanged.\n"
    )


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("tags:", "tag:", "6:1: step 'double': tag: unknown field; did you mean tags?"),
        ("[maths]", "[maths, 5]", "6:15: step 'double': tags[1]: must be a string"),
        (
            "n: {role: required",
            "n.m: {role: needed",
            "8:9: step 'double': attributes.n.m.role: must be one of",
        ),
        ("id: double", "id: a (b)", "1:1: step 'a (b)': id: 'a (b)' is not valid"),
        ("id: double", "name: double", "1:1: step: id: is required"),
        ("n * 2", "n *", "3:1: step 'double': script: line 1, column"),
        (
            "role: required",
            "role: feed, feed: {id: x}",
            "8:26: step 'double': attributes.n.feed.id: feed 'x' is not",
        ),
    ],
)
def test_the_engines_refusal_is_named_with_file_and_place_and_nothing_is_applied(
    argyll, api, right, wrong, message
):
    save(a=DOUBLE.replace("double", "sound"), b=DOUBLE.replace(right, wrong))

    result = argyll("apply", "a.yaml", "b.yaml")

    assert result.exit_code == 1
    [line] = result.stderr.splitlines()
    assert line.startswith(f"Error: b.yaml:{message}")
    assert api.read("/engine/steps")["steps"] == []


def test_each_of_several_refusals_gets_its_own_line(argyll):
    save(a=DOUBLE.replace("[maths]", "maths"), b="feeds: []\nspaces:\n  - id: s\n    qbe: []")

    lines = argyll("apply", ".").stderr.splitlines()

    assert [line.split(": ")[1] for line in lines] == ["a.yaml:6:1", "b.yaml:4:5"]


def test_a_cycle_is_placed_at_one_of_its_steps(argyll):
    save(a=DOUBLE)
    argyll("apply", "a.yaml")
    save(b="# The way back\n{id: halve, type: flow, flow: {goals: [halve]}}")

    assert argyll("apply", "b.yaml").stderr.startswith("Error: b.yaml:2:1: a sub-flow would contain itself")


def test_an_id_in_two_files_names_both_and_a_missing_file_is_named(argyll):
    save(a=DOUBLE, b=DOUBLE)

    assert (
        argyll("apply", ".").stderr
        == "Error: b.yaml:1:1: duplicate step id 'double', first given at a.yaml:1:1\n"
    )
    assert argyll("apply", "c.yaml").stderr == "Error: c.yaml: No such file or directory\n"


def test_steps_and_feeds_are_listed_with_exact_values(argyll, api):
    total = api.unique("total")
    fold = {"language": "lua", "script": "return feed + twice"}
    save(a=DOUBLE, b=json.dumps({"id": total, "value": 2**60, "attributes": ["twice"], "fold": fold}))
    argyll("apply", ".")
    argyll("run", "double", "n=1")

    assert argyll("steps").stdout.splitlines()[1].split()[:4] == ["double", "script", "n", "twice"]
    assert json.loads(argyll("steps", "--json").stdout) == api.read("/engine/steps")["steps"]
    assert argyll("feeds").stdout.splitlines()[1].split()[:3] == [total, str(2**60 + 2), "twice"]
    assert json.loads(argyll("feeds", total, "--json").stdout)[0]["state"]["value"] == 2**60 + 2
