"""Resolving, pausing and retrying, one Flow at a time and many at once."""

import json
import os
import pty
import shlex
import signal
import subprocess
import time
from contextlib import suppress
from datetime import datetime, timedelta, timezone

import pytest

from tests.support import Reply, clean_environ, problem, until
from tests.support.definitions import NO_RETRY, NOT_SOON
from tests.support.terminal import ARGYLL


@pytest.fixture
def tag(api):
    return api.unique("night")


@pytest.fixture
def failed(api, service, tag):
    """Runs Flows that fail at `ship`, which works from then on. `undo` answers their refunds."""

    def run(count, undo=None):
        api.register(
            service.step("charge", {"paid": 5}, needs=["n"], gives=["paid"], undo=undo or {}),
            service.step("ship", *[problem(422)] * count, {}, needs=["paid"]),
        )
        return [api.run("ship", {"tags": [tag]}, n=n)["id"] for n in range(count)]

    return run


def listed(argyll, *options):
    return [flow["id"] for flow in json.loads(argyll("flows", "--json", *options).stdout)][::-1]


def test_each_filter_chooses_its_flows(argyll, api, failed, tag):
    clean, stuck = failed(2, undo=lambda call: problem(403) if call.json["n"] else {})
    retry = api.deactivated(argyll("retry", clean, "--no-wait").stdout.strip())["id"]
    second = datetime.fromisoformat(api.state(stuck)["created_at"]).astimezone(timezone(timedelta(hours=5)))

    for options, meant in [
        (["--failed-step", "ship"], [clean, stuck]),
        (["--goal", "charge"], []),
        (["--goal", "charge", "--goal", "ship"], [clean, stuck, retry]),
        (["--failed"], [clean, stuck]),
        (["--not-failed"], [retry]),
        (["--search", stuck], [stuck]),
        (["--search", f" {tag} "], [clean, stuck, retry]),
        (["--search", stuck[:-1]], []),
        (["--attention"], [stuck]),
        (["--no-attention", "--not-retried"], [retry]),
        (["--retried"], [clean]),
        (["--since", "1h30m", "--until", second], [clean]),
        (["--since", second.astimezone().replace(tzinfo=None)], [stuck, retry]),
        (["--until", "1m"], []),
    ]:
        assert listed(argyll, "--tag", tag, *options) == meant, options
    assert f"by {retry}" in argyll("show", clean).stdout


def test_show_leads_with_work_in_doubt_and_a_command_that_resolves_it(argyll, api, service):
    api.register(service.step("charge", problem(504, "no word"), undo={}, work_config=NO_RETRY))
    id = api.unique("doubt")
    assert argyll("run", "charge", "--id", id).exit_code == 4

    lines = argyll("show", id).stdout.splitlines()

    assert lines[0] == "Needs attention: charge is in doubt: HTTP 504: no word"
    assert any(line.split()[:3] == ["charge", "in", "doubt"] for line in lines)
    _, *command = next(shlex.split(line, comments=True) for line in lines if f"{id} undone" in line)
    assert argyll(*command, "--note", "asked").stdout == "Recorded 1 Work Item as undone.\n"
    assert argyll(*command).stdout.startswith("Nothing that matches needs attention, or undone does not fit")
    assert [event["data"]["note"] for event in api.events(id, "attention_resolved")] == ["asked"]
    assert argyll("show", id).stdout.startswith("Flow ")


def test_an_undo_takes_the_outputs_that_were_found_and_a_fresh_key(argyll, api, service):
    found = {"role": "output", "type": "string", "compensated": True}
    step = service.step("charge", problem(504), undo=problem(500))
    api.register(step | {"attributes": {"charge_id": found}, "work_config": {"init_backoff": 1}})
    id = api.run("charge")["id"]
    assert "'charge_id'" in argyll("resolve", id, "undo").stderr

    assert argyll("resolve", id, "undo", "--output", "charge_id=17", "--fresh-key").exit_code == 0
    until(lambda: "The engine keeps trying until" in argyll("show", id).stdout)
    undo = service.calls("/undo/charge")[0]
    assert (undo.json, undo.headers["Idempotency-Key"][32:]) == ({"charge_id": "17"}, ":compensate:1")
    assert argyll("resolve", id, "undone").exit_code == 0


def test_a_pause_is_shown_until_the_step_is_resumed(argyll, api, service):
    api.register(service.step("fragile"))
    assert argyll("pause", "fragile").exit_code == 0
    assert "paused" in argyll("steps").stdout
    time.sleep(1.1)  # a pause takes up to a second to reach the workers
    flow_id = api.start("fragile")

    until(lambda: "argyll resume fragile" in argyll("show", flow_id).stdout)
    assert service.calls() == []

    assert argyll("resume", "fragile").exit_code == 0
    assert api.deactivated(flow_id)["status"] == "completed"
    assert "paused" not in argyll("steps").stdout


def test_retry_takes_values_and_a_second_retry_follows_the_first(argyll, api, service):
    attributes = {"zip": {"role": "required", "type": "string"}}
    api.register(service.step("ship", problem(422), {}, attributes=attributes))
    flow_id = api.run("ship", zip="1")["id"]

    first, second = argyll("retry", flow_id, "zip=12345"), argyll("retry", flow_id)
    late = argyll("retry", flow_id, "zip=9")

    assert (first.exit_code, second.stdout, late.exit_code) == (0, first.stdout, 1)
    assert [call.json["zip"] for call in service.calls()] == ["1", "12345"]


def test_a_bulk_retry_leaves_out_cancelled_flows_unless_a_filter_asks_for_them(argyll, api, failed, tag):
    [refused] = failed(1)
    api.register({"id": "approve", "type": "wait", "wait": {"signal": "approval"}})
    cancelled = api.start("approve", {"tags": [tag]})
    api.post(f"/engine/flows/{cancelled}/cancel")
    api.deactivated(cancelled)

    def matched(*filters):
        job = argyll("retry", "--tag", tag, *filters, "--dry-run", "--json")
        return json.loads(job.stdout)["matched"], job.stderr.strip()

    assert matched() == ([refused], "Left out: 1 cancelled Flow, which --cancelled chooses")
    assert matched("--not-cancelled") == matched("--code", "refused") == ([refused], "")
    assert matched("--cancelled") == matched("--code", "cancelled") == ([cancelled], "")
    assert "Code refused" in " ".join(argyll("show", refused).stdout.split())
    assert "gave_up" in argyll("flows", "--code", "gave-up").stderr


def test_nothing_changes_without_a_yes(argyll, failed, tag):
    ids = failed(2)

    dry = argyll("retry", "--tag", tag, "--dry-run", "--yes")
    refused, unanswered = (argyll("retry", "--tag", tag, input=answer) for answer in ("n\n", ""))

    assert (dry.exit_code, refused.exit_code, unanswered.exit_code) == (0, 1, 1)
    assert all(id in dry.stdout for id in ids) and "2 Flows match." in dry.stdout
    assert "Retry 2 Flows?" in refused.stderr and "--yes" in unanswered.stderr
    assert listed(argyll, "--tag", tag) == ids
    assert argyll("retry", "--tag", tag, input="y\n").stdout.endswith("Retried 2 of 2 Flows.\n")


def test_one_refusal_is_reported_and_does_not_stop_the_rest(argyll, api, service, tag):
    api.register(
        service.step(
            "charge",
            needs=["n"],
            gives=["paid"],
            undo=lambda call: Reply(200 if call.json["n"] else 504),
            work_config=NO_RETRY,
        ),
        service.step("ship", problem(422), needs=["paid"]),
    )
    service.route("/charge", {"paid": 5})
    stuck, clean = (api.run("ship", {"tags": [tag]}, n=n)["id"] for n in range(2))

    result = argyll("retry", "--tag", tag, "--yes", "--json")

    report = json.loads(result.stdout)
    assert (result.exit_code, [each["flow_id"] for each in report["refused"]]) == (1, [stuck])
    assert report["done"] == [{"flow_id": clean, "retried_by": api.state(clean)["retried_by"]}]
    assert result.stderr.startswith(f"Refused: {stuck}: ") and "charge" in result.stderr
    api.deactivated(report["done"][0]["retried_by"])


def test_an_interrupted_retry_shows_its_progress_and_can_be_run_again(argyll, api, service, failed, tag):
    ids = failed(3)
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        [ARGYLL, "retry", "--tag", tag, "--yes", "--rate", "0.01"],
        stdout=theirs,
        stderr=theirs,
        env=clean_environ(ARGYLL_URL=api.url, TERM="xterm"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(theirs)
        output, is_interrupted = b"", False
        with open(ours, "rb", buffering=0) as screen, suppress(OSError):  # Linux ends it with an error
            while chunk := screen.read(4096):
                output += chunk
                if b"1/3" in output and not is_interrupted:
                    process.send_signal(signal.SIGINT)
                    is_interrupted = True

    assert (process.returncode, b"Retried 1 of 3 Flows, 2 left." in output) == (130, True)
    assert listed(argyll, "--tag", tag, "--retried") == ids[:1]
    assert argyll("retry", "--tag", tag, "--yes").stdout.endswith("Retried 2 of 2 Flows.\n")
    assert [api.deactivated(api.state(id)["retried_by"])["status"] for id in ids] == ["completed"] * 3
    assert len(service.calls("/ship")) == 6


def test_many_flows_are_cancelled_abandoned_and_resolved(argyll, api, service, tag):
    api.register(service.step("encode", Reply(202), mode="async", undo={}))
    ids = [api.start("encode", {"tags": [tag]}) for _ in range(2)]
    until(lambda: len(service.calls("/encode")) == 2)

    def last_line(*arguments):
        return argyll(*arguments, "--tag", tag, "--yes").stdout.splitlines()[-1]

    assert last_line("cancel", "--reason", "lost") == "Cancelled 2 of 2 Flows."
    assert last_line("cancel").startswith("No Flow matches")
    assert last_line("cancel", "--abandon") == "Cancelled 2 of 2 Flows."
    assert [api.deactivated(id)["error"] for id in ids] == ["cancelled: lost"] * 2
    assert last_line("resolve", "undo", "--step", "other").startswith("No Flow matches")
    assert last_line("resolve", "undo", "--step", "encode") == "Resolved 2 of 2 Flows."
    until(lambda: not listed(argyll, "--tag", tag, "--attention"))
    assert len(service.calls("/undo/encode")) == 2


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("retry --yes", "Give a Flow's id, or a filter"),
        ("resolve undo --yes --tag a --fresh-key", "need a Flow's id"),
        ("resolve stands --yes --tag a --output b=1", "need a Flow's id"),
        ("cancel --yes --prefix ''", "A filter is empty"),
        ("cancel --yes --tag a --tag ''", "A filter is empty"),
        ("cancel a --dry-run", "in place of a Flow's id"),
        ("retry a --since 2h", "in place of a Flow's id"),
        ("retry a b", "'b' is neither"),
        ("retry --since 2h --id b", "can't go with filters"),
        ("retry --retried", "can match nothing"),
        ("cancel --status failed", "can match nothing"),
        ("resolve a", "undo, undone, stands and fold"),
        ("resolve a undone --step ''", "is empty"),
        *((f"retry --since 2h --rate {rate}", "at least 0.001") for rate in ("0", "nan")),
        *((f"flows --since '{text}'", "is no time") for text in ("2", "", "01/02/2030", "2M", "9999999999w")),
    ],
)
def test_a_command_that_could_act_on_the_wrong_flows_is_refused(argyll, command, cause):
    result = argyll(*shlex.split(command))

    assert (result.exit_code, cause in result.stderr) == (2, True), result.stderr


def test_settle_completes_work_with_outputs_of_their_declared_types(argyll, api, service):
    attributes = {"pay_ref": {"role": "output", "type": "string"}}
    api.register(service.step("collect", problem(503), attributes=attributes, work_config=NOT_SOON))
    flow_id = api.start("collect")
    until(lambda: "retry 1" in argyll("show", flow_id).stdout)

    assert "only with complete" in argyll("settle", flow_id, "collect", "fail", "pay_ref=17").stderr
    assert argyll("settle", flow_id, "collect", "complete", "pay_ref=17").stdout.startswith("Completed.")
    assert api.deactivated(flow_id)["result"] == {"pay_ref": "17"}
    assert "has no work item" in argyll("settle", flow_id, "collect", "now").stderr
