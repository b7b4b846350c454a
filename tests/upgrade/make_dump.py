"""Records what a release stores, with Flows in every kind of state, for later releases to be tested on.

Run it in a checkout of that release, with that checkout's Python and with pg_dump on the PATH:

    PYTHONPATH=. .venv/bin/python PATH/TO/make_dump.py PATH/TO/format_N

It writes the database to format_N.sql, and what the release answered to format_N.json. Never edit or remake
those of a format that has been released.
"""

import json
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from tests.support import Service, Stack, problem, until
from tests.support.definitions import NO_RETRY, required, script, subflow, total

# Plans are stored by the hash of their endpoints too, so those can't hold a port that changes with each
# run. The engine reaches this name through HTTP_PROXY, which is the test's own service.
SHOP = "http://shop.invalid"

ODD = {"text": "\0é", "big": 2**70}
_AN_HOUR = {"mode": "async", "timeout": 3_600_000}


def _step(id, needs=(), gives=(), invoke=None, undo=None, **work):
    marks = {"compensated": undo is not None}
    attributes = {name: {"role": "required", **marks} for name in needs}
    attributes |= {name: {"role": "output", **marks} for name in gives}
    http = {"invoke": {"endpoint": f"{SHOP}/{id}", **(invoke or {})}}
    step = {
        "id": id,
        "type": "service",
        "http": http,
        "attributes": attributes,
        "work_config": NO_RETRY | work,
    }
    if undo is not None:
        http["compensate"] = {"endpoint": f"{SHOP}/undo/{id}", **undo}
        step["handling"] = "compensated"
    return step


DEFINITIONS = {
    "steps": [
        _step("charge", ["order"], ["amount"], undo={}),
        _step("ship", ["amount"]),
        subflow("outer", ["ship"], needs=["order"]),
        _step("reserve", [], ["seat"], undo=_AN_HOUR),
        script("refuse", "1 / 0", needs=["seat"]),
        _step("pack", [], ["box"], _AN_HOUR, max_concurrency=1),
        _step("slow", [], ["late"], {"timeout": 300}, max_retries=1, init_backoff=60_000, max_backoff=60_000),
        _step("line", ["n"], ["m"], _AN_HOUR),
        subflow("lines", ["line"], gives=["m"], attributes={"n": required(for_each=True)}),
        _step("quote", [], ["price"]),
        _step("book", ["price"], ["ticket"]),
        script("report"),
    ],
    "feeds": [total("takings", "amount")],
}
SCHEDULE = {"id": "minutely", "cron": "* * * * *", "flow": {"goals": ["report"]}}


def _run_flows(api, service):
    """Returns the ids of the root Flows, oldest first."""
    answers = {
        "charge": {"amount": 5},
        "undo/charge": problem(422, "no refunds today"),
        "ship": problem(422),
        "reserve": {"seat": "9A"},
        "slow": lambda call: time.sleep(1),
        "quote": {"price": 7},
        "book": problem(503),
    }
    service.route(SHOP, {})
    for path, answer in answers.items():
        service.route(f"{SHOP}/{path}", answer)
    api.register(*DEFINITIONS["steps"], feeds=DEFINITIONS["feeds"])

    api.run("charge", {"id": "done", "tags": ["old", "\0é"]}, order=ODD)
    api.run("ship", {"id": "stuck", "tags": ["old"]}, order=1)
    api.run("outer", {"id": "stuck-child"}, order=2)
    api.run("book", {"id": "twice"})
    for id in ("twice-a", "twice-b"):
        api.post("/engine/flows/twice/retry", {"id": id}).raise_for_status()
        api.deactivated(id)

    for id, goal, inputs, sign in [
        ("awaiting", "pack", {}, '"callback"'),
        ("held", "pack", {}, '"slot"'),
        ("timed-out", "slow", {}, '"not_completed"'),
        ("parent", "lines", {"n": [1, 2]}, '"child_flow_id"'),
        ("undoing", "refuse", {}, '"compensating"'),
    ]:
        api.start(goal, {"id": id}, **inputs)
        until(lambda: sign in json.dumps(api.state(id)["executions"]), what=f"{sign} in {id}")  # noqa: B023
    until(lambda: all(service.calls(f"{SHOP}/{path}") for path in ("pack", "line", "undo/reserve")))
    time.sleep(1)  # for the services' answers to be committed
    return [flow["id"] for flow in reversed(api.read("/engine/flows")["flows"])]


def _dump(database_url):
    options = ["--column-inserts", "--no-owner", "--no-privileges", "--exclude-table-data=node*"]
    text = subprocess.run(
        ["pg_dump", *options, database_url], capture_output=True, text=True, check=True
    ).stdout
    return "".join(line for line in text.splitlines(True) if not line.startswith(("--", "\\", "\n", "SET ")))


def main(stem):
    with Service() as service, Stack("web", "worker", HTTP_PROXY=service.url) as stack:
        api = stack.api
        roots = _run_flows(api, service)
        stack.kill("worker")
        api.register(schedules=[SCHEDULE])
        paths = ["/engine/catalog", "/engine/flows", "/engine/feeds/takings", "/engine/feeds/takings/events"]
        paths += [f"/engine/flows/{id}{tail}" for id in roots for tail in ("", "/events")]
        webhooks = [
            (call, urlsplit(call.headers["Argyll-Webhook-URL"] or "")) for call in service.calls(SHOP)
        ]
        record = {
            "made_at": int(time.time() * 1000),
            "webhooks": {call.path: f"{url.path}?{url.query}" for call, url in webhooks if url.path},
            "tokens": {f"{call.flow_id} {call.path}": call.token for call in service.calls(SHOP)},
            "answers": {path: api.read(path) for path in paths},
        }
        stack.kill("web")
        Path(f"{stem}.sql").write_text(_dump(stack.database_url))
        Path(f"{stem}.json").write_text(json.dumps(record, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
