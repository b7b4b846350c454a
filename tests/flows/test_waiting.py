from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.operations.scraping import scrape
from tests.support import until

ODD_KEY = "a/b ?&é\0\ud800"


def gate(api, **block):
    attributes = {"id": {"role": "required"}, "n": {"role": "output", "type": "number"}}
    wait = {"signal": api.unique("go"), "key": "{id}", **block}
    api.register(step := {"id": "gate", "type": "wait", "wait": wait, "attributes": attributes})
    return step


def send(api, key, **fields):
    return api.post("/engine/signals", {"name": api.unique("go"), "key": key, **fields})


def waits(api, **filters):
    return api.read("/engine/waits", signal=api.unique("go"), **filters)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"wait": {}}, "needs signal, for or until"),
        ({"wait": {"for": 1, "until": "2030-01-01T00:00:00Z"}}, "wait.until: can't be given together"),
        ({"wait": {"for": "{nothing}"}}, "wait.for: the placeholder {nothing}"),
        ({"wait": {"for": "3 days"}}, "wait.for: must be a number of milliseconds"),
        ({"wait": {"for": 10**12}}, "ten years"),
        ({"wait": {"until": "2030-01-01"}}, "wait.until: must be an RFC 3339 time"),
        ({"wait": {"signal": "a b"}}, "wait.signal"),
        ({"wait": {"signal": "go", "key": "{maybe}"}}, "of a required input"),
        ({"wait": {"signal": "go", "key": "{"}}, "wait.key: has a brace"),
        ({"wait": {"signal": "go", "key": ""}}, "wait.key: must have 1 to 500"),
        ({"wait": {"signal": "go", "otherwise": {}}}, "needs for or until"),
        ({"wait": {"for": 1, "otherwise": {}}}, "needs a signal"),
        ({"wait": {"for": 1}, "handling": "memoized"}, "can't be memoized"),
        ({}, "wait: is required"),
    ],
)
def test_a_bad_wait_is_refused_with_its_cause(api, fields, words):
    step = {"id": "w", "type": "wait", "attributes": {"maybe": {"role": "optional"}}, **fields}
    answer = api.post("/engine/steps", step)
    assert (answer.status_code, words in answer.json()["error"]) == (400, True), answer.text


@pytest.mark.parametrize(
    "fields",
    [
        {"key": True},
        {"key": ""},
        {"key": "k" * 501},
        {"values": [1]},
        {"ttl": 0},
        {"ttl": 10**11},
        {"fail": "no", "values": {"n": 1}},
    ],
)
def test_a_bad_signal_is_refused_by_its_field_and_not_stored(api, fields):
    answer = api.post("/engine/signals", {"name": "go", "key": "k", "id": api.unique("s"), **fields})
    assert (answer.status_code, answer.json()["error"].partition(":")[0]) == (400, next(iter(fields)))
    assert api.get(f"/engine/signals/{api.unique('s')}").status_code == 404


def test_a_wait_reads_back_as_it_was_given_and_is_healthy(api):
    step = gate(api, **{"for": 0, "otherwise": {}})
    assert api.read("/engine/steps/gate")["wait"] == step["wait"]
    assert api.read("/engine/health/gate") == {"status": "healthy"}
    assert api.run("gate", id=1)["status"] == "completed"


def test_open_waits_are_listed_in_pages_and_any_text_is_a_key(api):
    gate(api)
    flows = [api.start("gate", id=key) for key in (17, ODD_KEY, 17)]
    page = waits(api, limit=2)
    listed = page["waits"] + waits(api, cursor=page["next_cursor"])["waits"]
    assert [(each["flow_id"], each["key"]) for each in listed] == list(
        zip(flows, ["17", ODD_KEY, "17"], strict=True)
    )
    assert [each["inputs"] for each in waits(api, key="17")["waits"]] == [{"id": 17}] * 2
    assert scrape(api)["argyll_open_waits"] >= 3

    sent = [send(api, key, values={"n": n}).json()["signal_id"] for n, key in enumerate(["17", ODD_KEY, 17])]
    assert [api.deactivated(flow)["result"] for flow in flows] == [{"n": n} for n in range(3)]
    state = api.read(f"/engine/signals/{sent[1]}")
    assert state.items() >= {"status": "used", "flow_id": flows[1], "step_id": "gate", "key": ODD_KEY}.items()
    assert ("values" in state, waits(api)["count"]) == (False, 0)


def test_signals_that_race_starts_cancels_and_withdrawals_are_each_used_once_or_not_at_all(api):
    gate(api)

    def race(n):
        flow_id = api.start("gate", id="shared")
        if n % 4 == 0:
            pool.submit(api.post, f"/engine/flows/{flow_id}/cancel")
        for _ in range(2):
            assert send(api, "shared", id=api.unique(n), values={"n": n}).status_code == 201
        return flow_id, n % 8 == 0 and api.delete(f"/engine/signals/{api.unique(n)}").ok

    with ThreadPoolExecutor(4) as pool, ThreadPoolExecutor(8) as senders:
        flows, withdrawn = zip(*senders.map(race, range(40)), strict=True)

    def settled():
        signals = [api.get(f"/engine/signals/{api.unique(n)}").json() for n in range(40)]
        is_kept = any(each["status"] == "kept" for each in signals)
        return not (is_kept and waits(api)["count"]) and signals

    until(settled)
    for flow_id in flows:
        api.post(f"/engine/flows/{flow_id}/cancel")
    got = sorted(
        (state["result"]["n"], state["id"]) for state in map(api.deactivated, flows) if "result" in state
    )
    signals = settled()
    assert got == [(n, each["flow_id"]) for n, each in enumerate(signals) if each["status"] == "used"]
    assert [each["status"] == 404 for each in signals] == list(withdrawn)
    assert len(got) >= 25


def test_a_signal_that_nobody_used_expires_and_is_counted(api):
    before = scrape(api)["argyll_signals_expired_total"]
    signal_id = send(api, "nobody", ttl=1).json()["signal_id"]
    until(lambda: scrape(api)["argyll_signals_expired_total"] > before)
    assert api.read(f"/engine/signals/{signal_id}")["status"] == "expired"
