import json
import re
from pathlib import Path

import pytest

from tests.support import Reply, problem, until
from tests.support.definitions import required


def rows(result):
    return [" ".join(line.split()) for line in result.stdout.splitlines()]


def turns(result):
    return re.findall(r"^ +[\d.]+ s +(\S+) +(not undone|will retry|\w+)", result.stdout, re.MULTILINE)


@pytest.fixture
def saga(api, service):
    def register(*shipping, undo=None):
        api.register(
            service.step("charge", {"paid": 5}, needs=["sku"], gives=["paid"], undo=undo or {}),
            service.step(
                "ship", *shipping, needs=["paid"], gives=["parcel"], work_config={"init_backoff": 1}
            ),
        )

    return register


def test_plan_lists_steps_in_order_and_what_is_missing_or_left_out(argyll, saga):
    saga()

    assert rows(argyll("plan", "ship"))[3:] == [
        "charge service, compensated sku paid",
        "ship service paid parcel",
        "",
        "Still to give: sku",
    ]
    assert rows(argyll("plan", "ship", "paid=1"))[-2:] == [
        "charge is left out: you gave paid.",
        "Ready to run.",
    ]
    plan = json.loads(argyll("plan", "ship", "--else", "charge", "--json").stdout)
    assert plan["goals"] == {"steps": ["ship"], "else": {"steps": ["charge"]}}


def test_run_tells_each_turn_and_is_safe_to_repeat(argyll, saga, api, service):
    saga(problem(503), {"parcel": 2**80})

    first, second = (argyll("run", "ship", "sku=A", "--id", api.unique("order")) for _ in range(2))

    assert first.exit_code == 0
    assert [word for _, word in turns(first)] == ["started", "done", "started", "will retry", "done"]
    assert first.stdout.endswith(f'Completed: {{"parcel": {2**80}}}\n')
    assert second.stdout == first.stdout
    assert len(service.calls("/charge")) == 1


@pytest.mark.parametrize(
    ("undo", "status", "word"), [(None, 3, "undone"), (problem(409, "kept"), 4, "not undone")]
)
def test_a_failed_run_waits_for_the_rollback_and_its_status_tells_how_that_went(
    argyll, saga, api, undo, status, word
):
    saga(problem(422, "no road"), undo=undo)

    result = argyll("run", "ship", "sku=A", "--id", api.unique("order"))

    assert (result.exit_code, turns(result)[-1]) == (status, ("charge", word))
    shown = " ".join(rows(argyll("show", api.unique("order"))))
    assert re.search(f"charge {word} .* ship failed .* HTTP 422: no road", shown)
    assert ("kept" in shown) == (undo is not None)


def test_retry_follows_a_new_flow(argyll, saga, api):
    saga(problem(422), {"parcel": 1})
    failed = argyll("run", "ship", "sku=A", "--json")

    retried = argyll("retry", json.loads(failed.stdout)["id"], "--json", "--id", api.unique("again"))

    assert (failed.exit_code, retried.exit_code) == (3, 0)
    assert json.loads(retried.stdout)["result"] == {"parcel": 1}
    assert f"Retry of {json.loads(failed.stdout)['id']}" in rows(argyll("show", api.unique("again")))


def test_show_tells_what_each_step_waits_for_until_it_is_cancelled(argyll, api, service):
    api.register(
        service.step("approve", Reply(202), gives=["ok"], mode="async"), service.step("pay", needs=["ok"])
    )
    flow_id = argyll("run", "pay", "--no-wait").stdout.strip()
    [call] = until(lambda: service.calls("/approve"))

    approve, pay = rows(argyll("show", flow_id))[-2:]
    assert approve.startswith("approve working waits for the service's callback, until 2")
    assert pay == "pay waiting waits for ok from approve"

    assert argyll("cancel", flow_id, "--reason", "too slow").exit_code == 0
    shown = rows(argyll("show", flow_id))
    assert shown[0].endswith("failed, with work or rollback still under way")
    assert "Error cancelled: too slow" in shown
    call.call_back({"ok": True})
    assert "flow_deactivated" in rows(argyll("events", "--follow", flow_id))[-1]


def test_show_sums_up_many_items(argyll, api, service):
    each = {"n": {"role": "required", "required": {"for_each": True}}}
    api.register(service.step("count", attributes=each))
    argyll("run", "count", "n=[1, 2, 3]", "--id", api.unique("many"))

    assert rows(argyll("show", api.unique("many")))[-1].endswith("3 Work Items: 3 succeeded")


def test_flows_are_filtered_and_events_come_one_a_line(argyll, saga, api):
    saga({"parcel": 1}, problem(422))
    tag, ids = api.unique("tag"), [api.unique("good"), api.unique("bad")]
    for id in ids:
        argyll("run", "ship", "sku=A", "--tag", tag, "--id", id)

    def listed(*options):
        return [flow["id"] for flow in json.loads(argyll("flows", "--json", "--tag", tag, *options).stdout)]

    assert listed() == ids[::-1]
    assert listed("--status", "completed") == listed("--prefix", "good") == ids[:1]
    _, newest, more = rows(argyll("flows", "--tag", tag, "--limit", 1))
    assert (newest.split()[:2], more) == ([ids[1], "failed"], "There are more: raise --limit.")
    events = map(json.loads, argyll("events", ids[0], "--json").stdout.splitlines())
    assert [event["data"] for event in events] == [event["data"] for event in api.events(ids[0])]


def test_values_arrive_as_they_were_meant(argyll, api, service):
    meant = {"order": "1001", "zip": "007", "n": 2**70, "on": True, "list": [1.5], "text": "a=b", "empty": ""}
    meant |= {"quoted": "5", "country": "no", "all": [1, 2]}
    special = {
        "order": {"role": "required", "type": "string"},
        "all": {"role": "required", "required": {"collect": "all"}},
    }
    api.register(service.step("echo", needs=meant, attributes=special))
    Path("values.yaml").write_text("country: no\nn: 1")
    words = [
        "order=1001",
        "zip=007",
        f"n={2**70}",
        "on=true",
        "list=[1.5]",
        "text=a=b",
        "empty=",
        'quoted="5"',
    ]

    assert argyll("run", "echo", *words, "--inputs", "values.yaml", "--init", "all=[1,2]").exit_code == 0

    assert [call.json for call in service.calls("/echo")] == [meant]


@pytest.mark.parametrize("text", ["[urgent] ring", "{name}, hello", '"Oban" or near', "[1]", "{}"])
def test_an_input_declared_a_string_takes_text_that_starts_like_json(argyll, api, service, text):
    api.register(service.step("note", attributes={"note": {"role": "required", "type": "string"}}))

    assert argyll("run", "note", f"note={text}").exit_code == 0

    assert [call.json for call in service.calls("/note")] == [{"note": text}]


def test_a_list_stays_one_where_a_step_takes_it_as_one(argyll, api, service):
    text = {"role": "required", "type": "string"}
    api.register(
        service.step("one", attributes={"sku": text, "all": text}),
        service.step("many", needs=["sku"], attributes={"all": required(collect="all")}),
    )

    assert argyll("run", "many", 'sku=["a"]', "--init", 'all=["b", "c"]').exit_code == 0

    assert [call.json for call in service.calls("/many")] == [{"sku": ["a"], "all": ["b", "c"]}]


def test_a_long_decimal_is_sent_and_printed_with_all_its_digits(argyll, api, service):
    long, id = "12345678901234567.89", api.unique("long")
    api.register(
        service.step("echo", lambda call: call.body.replace(b"sum", b"paid"), needs=["sum"], gives=["paid"])
    )

    assert argyll("run", "echo", f"sum={long}", "--id", id).stdout.endswith(f'{{"paid": {long}}}\n')

    for command in ("show", "events"):
        assert long in argyll(command, id).stdout
        assert f'"paid": {long}' in argyll(command, id, "--json").stdout


def test_run_does_not_promise_a_retry_when_none_is_left(argyll, api, service):
    api.register(
        service.step("ship", problem(503, "busy"), work_config={"max_retries": 1, "init_backoff": 1})
    )

    result = argyll("run", "ship")

    assert [word for _, word in turns(result)] == ["started", "will retry", "failed"]
    assert re.search("will retry +HTTP 503: busy", result.stdout)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "ship"], "missing required inputs: 'sku'"),
        (["run", "shop", "sku=A"], "shop"),
        (["run", "ship", "sku=A", "sku=B"], "sku is given twice"),
        (["run", "ship", "sku={a: 1}"], "sku:1:2: not valid JSON"),
        (["run", "ship", "sku=[1] [2]"], "sku:1:5: not valid JSON"),
        (["run", "ship", "=A"], "expected NAME=VALUE"),
        (["show", "../steps"], "is not an id"),
        *(([command, "nowhere"], "no flow has the id") for command in ("show", "events", "cancel", "retry")),
    ],
)
def test_a_mistake_gets_one_line_and_starts_nothing(argyll, saga, service, arguments, cause):
    saga()

    result = argyll(*arguments)

    [line] = result.output.splitlines()
    assert (result.exit_code, service.calls()) == (1, [])
    assert cause in line
