"""The engine's warnings about a definition, in the command and in the SDK's log."""

import json

import pytest

from argyll.sdk import Client
from tests.support.definitions import script, total


@pytest.fixture
def unsent(service):
    """A Step with an input that its GET never sends."""
    step = service.step("list", needs=["page"])
    step["http"]["invoke"]["method"] = "GET"
    return step


def test_apply_prints_each_warning_once_and_strict_stores_nothing(terminal, argyll, api, service, unsent):
    strict = argyll("apply", "-", "--strict", input=json.dumps(unsent))
    assert (strict.exit_code, strict.stdout, api.read("/engine/steps")["steps"]) == (1, "", [])
    assert strict.stderr.startswith("Warning: step/list: ") and "nothing is stored" in strict.stderr

    (terminal.folder / "list.json").write_text(json.dumps(unsent))
    job = terminal.argyll("apply", "list.json", ARGYLL_URL=api.url)
    assert (job.status(), job.output.count("step/list: "), "1 created" in job.output) == (0, 1, True)

    assert argyll("apply", "-", "--strict", input=json.dumps(service.step("plain"))).exit_code == 0
    assert api.get("/engine/steps/plain").ok


def test_the_sdk_logs_warnings_however_a_definition_is_registered(api, unsent, caplog):
    with Client(api.url, token="") as client:
        [warning] = client.apply(steps=[unsent], dry_run=True).warnings
        client.steps.register(unsent)
        client.steps.replace(unsent | {"name": "List"})

    assert "page" in warning.text
    assert [record.getMessage() for record in caplog.records] == [f"step/list: {warning.text}"] * 3


def test_a_feed_is_kept_on_request_and_its_failed_fold_is_made_again(argyll, api):
    feed = total(api.unique("sum"), "n")
    api.register(script("give", "{n: m}", needs=["m"], gives=["n"]), feeds=[feed])
    api.run("give", m=1)
    flow = api.run("give", m="2")["id"]
    shown = argyll("show", flow).stdout
    assert "give was not folded" in shown and f"resolve {flow} fold" in shown and "undo" not in shown
    assert "Made no fold" in argyll("resolve", flow, "fold").stdout

    mended = json.dumps(total(feed["id"], "n", "feed + number(n)"))
    refused = argyll("apply", "-", input=mended)
    assert refused.exit_code == 1 and "--feeds=keep" in refused.stderr
    assert argyll("apply", "-", "--feeds", "keep", input=mended).exit_code == 0
    assert "Made 1 fold" in argyll("resolve", flow, "fold").stdout
    assert api.feed(feed["id"]) == 3
