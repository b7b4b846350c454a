"""What large values cost: in Postgres, in memory and in answers."""

import base64
import json
import random
import re
import sys
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from argyll.engine.deleting import Retention
from argyll.store.postgres.database import Database
from argyll.store.postgres.store import PostgresStore
from tests.support import Stack, problem, until
from tests.support.definitions import NO_RETRY, each, script, subflow, total
from tests.web.clients import Socket

MB = 1_000_000


@pytest.fixture(scope="module")
def stack():
    with Stack() as running:
        yield running


def noise(size):
    """Postgres can't compress it."""
    return base64.b64encode(random.Random(size).randbytes(size * 3 // 4)).decode()


def stored_bytes(stack, *tables):
    with psycopg.connect(stack.database_url) as connection:
        sizes = (
            "SELECT sum(pg_total_relation_size(('all_' || name)::regclass)) FROM unnest(%s::text[]) AS name"
        )
        return connection.execute(sizes, [list(tables)]).fetchone()[0]


def register_chain(api, service, length):
    def pass_on(n):
        return lambda call: {f"doc{n + 1}": call.json[f"doc{n}"]}

    api.register(
        *(
            service.step(f"pass{n}", pass_on(n), needs=[f"doc{n}"], gives=[f"doc{n + 1}"])
            for n in range(length)
        )
    )
    return f"pass{length - 1}"


@pytest.mark.parametrize(
    "doc",
    [noise(MB), {"name": "a", "rows": [{"n": n, "text": noise(1000 + n)} for n in range(700)]}],
    ids=["text", "rows"],
)
def test_a_megabyte_through_ten_steps_is_stored_once_and_shown_everywhere(stack, api, service, doc):
    before = stored_bytes(stack, "flow_state", "record", "event")

    state = api.run(register_chain(api, service, 10), doc0=doc)

    assert stored_bytes(stack, "flow_state", "record", "event") - before < 1.5 * MB
    assert state["result"] == {"doc10": doc}
    [item] = state["executions"]["pass4"]["work_items"].values()
    assert (item["inputs"], item["outputs"]) == ({"doc4": doc}, {"doc5": doc})
    assert [event["data"]["value"] for event in api.events(state["id"], "attribute_set")] == [doc] * 10
    with Socket(stack.url) as client:
        assert [each["data"] for each in client.subscribe(["flow", state["id"]], include_state=True)] == [
            state
        ]


def test_large_values_reach_items_children_compensations_and_retries(api, service):
    docs = [noise(20_000), noise(30_000)]
    api.register(
        script("echo", "{ copy: doc }", needs=["doc"], gives=["copy"]),
        subflow("child", ["echo"], attributes={"docs": each("doc")}, gives=["copy"]),
        service.step("hold", lambda call: {"held": call.json}, needs=["copy"], gives=["held"], undo={}),
        service.step("ship", problem(422), {}, needs=["held"], work_config=NO_RETRY),
    )
    space = {"init": {"docs": [docs]}}

    failed = api.run("ship", space)
    retried = api.deactivated(api.post(f"/engine/flows/{failed['id']}/retry").json()["flow_id"])

    assert (failed["status"], retried["status"]) == ("failed", "completed")
    assert retried["executions"]["child"]["carried_over"]
    first, second = (call.json for call in service.calls("/hold"))
    assert first == second and all(doc in json.dumps(first) for doc in docs)
    assert service.calls("/undo/hold")[0].json == first | {"held": first}


def test_retention_deletes_large_values_with_their_flow(stack, api):
    api.register(script("echo", "{ copy: doc }", needs=["doc"], gives=["copy"]))
    api.run("echo", doc=noise(20_000))
    with closing(Database(stack.database_url, 2)) as database:
        assert database.rows("SELECT FROM record")

        retention = Retention(PostgresStore(database), peek=lambda flow_id: None)
        until(lambda: retention.delete_families(2**60) or not database.rows("SELECT FROM flow_state"))

        assert not database.rows("SELECT FROM record")


def test_the_log_of_a_large_feed_keeps_only_the_latest_value(stack, api):
    feed = total(api.unique("latest"), "doc", "doc")
    api.register(script("give", "{ doc: text }", needs=["text"], gives=["doc"]), feeds=[feed])
    path, texts = f"/engine/feeds/{feed['id']}/events", ["small", *(noise(410_000 + 4 * n) for n in range(8))]
    before = stored_bytes(stack, "event")

    for text in texts:
        api.run("give", text=text)

    assert stored_bytes(stack, "event") - before < 100_000
    folds = [event["data"] for event in api.read(path)["events"]]
    assert [fold.get("value") for fold in folds] == ["small", *[None] * 7, texts[-1]]
    assert [fold["value_bytes"] for fold in folds[1:]] == [len(text) + 2 for text in texts[1:]]
    assert "value" not in api.read(path, limit=3)["events"][-1]["data"]
    assert api.feed(feed["id"]) == texts[-1]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_no_process_needs_twenty_times_a_nine_megabyte_body(service):
    def peak(name):
        statuses = (Path(f"/proc/{pid}/status").read_text() for pid in stack.pids(name))
        return max(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 for status in statuses)

    with Stack("web", "worker") as stack:
        goal = register_chain(stack.api, service, 10)
        stack.api.run(goal, doc0="small")
        before = {name: peak(name) for name in ("web", "worker")}

        path = "/engine/flows/" + stack.api.start(goal, doc0=noise(9 * MB))
        until(lambda: stack.api.read(f"{path}/status")["status"] == "completed", 90)
        for route in (path, f"{path}/events"):
            with stack.api.get(route, stream=True) as response:
                assert sum(map(len, response.iter_content(MB))) > 300 * MB

        growth = {name: peak(name) - before[name] for name in before}
        assert max(growth.values()) < 20 * 9 * MB, growth
