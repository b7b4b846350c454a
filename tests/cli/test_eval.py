import json
import re
import shlex
from pathlib import Path

import pytest
from click import Option

from argyll.cli import main
from argyll.model.definitions.scripts import Use

EMPTY_ANSWER = {
    "binary": False,
    "body": None,
    "headers": {},
    "inputs": {},
    "links": {},
    "state": None,
    "status": 200,
}


@pytest.mark.parametrize("use", sorted(set(Use) - {Use.REQUEST, Use.RESPONSE, Use.TRIGGER}))
def test_every_use_can_be_tried(offline, use):
    assert offline("eval", "value", "value=true", "--use", use.replace("_", "-")).stdout == "true\n"


@pytest.mark.parametrize(
    ("use", "script", "values", "result"),
    [
        ("request", "{form: {amount}}", ["amount=5"], '{"form": {"amount": 5}}'),
        ("response", "{outputs: this}", [], json.dumps({"outputs": EMPTY_ANSWER})),
        ("response", "{follow: headers.location}", ['headers={"Location": "/1"}'], '{"follow": "/1"}'),
        ("response", "null", ["status=404"], "null"),
        ("trigger", "{start: {goals: [type]}}", ["type=a"], '{"start": {"goals": ["a"]}}'),
        ("trigger", "null", [], "null"),
    ],
)
def test_a_result_of_a_fixed_form_is_printed_if_it_fits(offline, use, script, values, result):
    assert offline("eval", "--use", use, script, *values).stdout == f"{result}\n"


@pytest.mark.parametrize(
    ("given", "advice"), [("code=404", "sees status, headers, body"), ("headers=a", "as an object")]
)
def test_a_response_script_is_given_only_what_the_engine_would_give(offline, given, advice):
    result = offline("eval", "--use", "response", "null", given)

    assert result.exit_code == 2
    assert advice in result.stderr


def test_a_file_names_its_language_and_may_come_from_windows(offline):
    Path("sum.lua").write_bytes("-- a sum\r\nreturn {sum = a + b}\r\n".encode("utf-8-sig"))

    assert offline("eval", "-f", "sum.lua", "a=1", "--inputs", "-", input="b: 2").stdout == '{"sum": 3}\n'


def test_results_are_exact_and_harmless(offline):
    assert offline("eval", "n", f"n={2**70 + 1}").stdout == f"{2**70 + 1}\n"
    assert offline("eval", "text", "text=é\x9b").stdout == '"é\\x9b"\n'
    assert offline("eval", "text", "text=é\x9b", "--json").stdout == '"\\u00e9\\u009b"\n'


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["1 +"], "line 1, column"),
        (["1 / n", "n=0"], "zero"),
        (["1", "-l", "cobol"], "use one of argyll"),
        (["1", "2"], "expected NAME=VALUE"),
        (["{body: 1}", "--use", "request"], "any of json, form, text, query and headers"),
        (["{headers: {Host: h}}", "h=a", "--use", "request"], "Host cannot be set"),
        (["{output: {}}", "--use", "response"], "one of outputs, fail, retry and follow"),
        (["{signal: {key: 1}}", "--use", "trigger"], "signal.name"),
    ],
)
def test_a_mistake_gets_one_line(offline, arguments, cause):
    result = offline("eval", *arguments)

    [line] = result.output.splitlines()
    assert result.exit_code == 1
    assert cause in line


def test_the_reference_has_every_command_and_its_scripts_give_what_it_says(offline, pytestconfig):
    page = (pytestconfig.rootpath / "docs/reference/cli.md").read_text()
    options = [
        each for command in main.commands.values() for each in command.params if isinstance(each, Option)
    ]
    examples = re.findall(r"^\$ argyll (eval .*)\n(.*\n)", page, re.MULTILINE)

    assert [name for name in main.commands if f"`argyll {name}" not in page] == []
    # The page leaves the options to --help.
    assert [each.opts for each in options if not each.help] == []
    assert set(re.findall(r"--[a-z][a-z-]+", page)) - {name for each in options for name in each.opts} == {
        "--help"
    }
    assert examples
    assert [(line, offline(*shlex.split(line)).output) for line, _ in examples] == examples
