"""What `web` refuses when it has too much to do, and what it goes on serving."""

import asyncio
import select
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from types import SimpleNamespace

import psutil
import psycopg
import pytest

from argyll.api.request import Lane
from argyll.model.definitions.scripts import Script, ScriptError, Site, Use
from argyll.model.events import Aggregate
from argyll.model.limits import MIB, Limits
from tests.core.story import service
from tests.support import Stack, until
from tests.support.definitions import code
from tests.web.clients import Socket, read_raw, refusal, script_step, send_raw
from tests.worker.rig import Rig
from web import lanes
from web.subscriptions import Recent

UPLOAD = "POST {} HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {}\r\n\r\n"


@pytest.fixture(scope="module")
def stack():
    with Stack("web") as running:
        running.api.register(script_step("a"), {"id": "ask", "type": "wait", "wait": {"signal": "answer"}})
        yield running
        assert "Traceback" not in running.logs("web")


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/engine/flows", 401),
        ("/callbacks/a/b/c/invoke", 400),
        ("/hooks/token?token=wrong", 401),
        ("/hooks/github", 401),
    ],
)
def test_a_stranger_is_refused_before_sending_a_body(admin, path, status):
    hooks = [
        {"id": each, "webhook": {"scheme": each, "secret": "${ARGYLL_SECRET_HOOK}"}, "script": code("null")}
        for each in ("token", "github")
    ]
    admin.register(triggers=hooks)
    assert read_raw(send_raw(admin.url, UPLOAD.format(path, 100).encode()))[0] == status


def test_large_starts_share_a_budget_that_leaves_room_for_signals_and_small_starts(stack):
    api, text = stack.api, "x" * (5 * MIB)
    with ExitStack() as closing:
        upload = UPLOAD.format("/engine/flows", 10 * MIB).encode() + b" " * (9 * MIB)
        clients = [closing.enter_context(send_raw(stack.url, upload)) for _ in range(6)]
        [refused, *_] = until(lambda: select.select(clients, [], [], 0)[0])
        assert refused.recv(12) == b"HTTP/1.1 503"

        assert api.post("/engine/signals", {"name": "n", "key": 1, "values": {"text": text}}).ok
        assert api.start("a")
    until(lambda: api.post("/engine/flows", {"goals": ["a"], "inputs": {"text": text}}).ok)


def test_a_refused_body_is_freed_with_its_request(stack):
    body, web = {f"k{n}": 1 for n in range(200_000)}, psutil.Process(stack.pids("web")[-1])

    def memory_after(count):
        for _ in range(count):
            assert refusal(stack.api.post("/engine/flows", body), 400)
        assert stack.api.get("/health").ok
        return web.memory_info().rss

    before = memory_after(2)
    assert memory_after(6) - before < 40 * MIB  # each takes about 25


@pytest.mark.parametrize(("was_refused", "collections"), [(True, 10), (False, 2)])
def test_large_bodies_that_are_taken_seldom_pause_the_loop(monkeypatch, was_refused, collections):
    collected = []
    monkeypatch.setattr(lanes, "gc", SimpleNamespace(collect=lambda: collected.append(True)))

    async def story():
        budget = lanes.Budget(Limits())
        for _ in range(10):
            budget.take(2 * MIB, 2 * MIB, Lane.START)
            budget.give_back(2 * MIB, was_refused)
            await asyncio.sleep(0)

    asyncio.run(story())
    assert len(collected) == collections


def test_starts_are_refused_once_their_commits_are_behind_and_reads_go_on(stack):
    api = stack.api
    api.start("ask")
    with ThreadPoolExecutor(30) as pool, psycopg.connect(stack.database_url) as locker:
        locker.execute("LOCK TABLE flow_state IN SHARE MODE")
        starts = []

        def refused():
            starts.append(pool.submit(api.post, "/engine/flows", {"goals": ["ask"], "tags": ["behind"]}))
            threading.Event().wait(0.2)
            return [each.result() for each in starts if each.done()]

        [early, *_] = until(refused)
        assert "too many" in refusal(early, 503) and early.headers["Retry-After"]
        assert api.get("/health").ok
    started = {each.result().json()["flow_id"] for each in starts if each.result().ok}
    assert started and started == {each["id"] for each in api.read("/engine/flows", tags="behind")["flows"]}


def test_starts_with_one_id_at_the_same_moment_make_one_flow(stack):
    start = {"id": "once", "goals": ["ask"]}
    with ThreadPoolExecutor(12) as pool:
        answers = list(pool.map(lambda _: stack.api.post("/engine/flows", start), range(24)))
    assert {(each.status_code, each.json()["flow_id"]) for each in answers} == {(201, "once")}
    assert len(stack.api.events("once", "flow_started")) == 1


def test_waiting_requests_and_sockets_take_no_threads(stack):
    flow_id, web = stack.api.start("ask"), psutil.Process(stack.pids("web")[-1])
    wait = f"GET /engine/flows/{flow_id}?wait=60000 HTTP/1.0\r\n\r\n".encode()
    with ExitStack() as closing:
        waiters = [closing.enter_context(send_raw(stack.url, wait)) for _ in range(300)]
        sockets = [closing.enter_context(Socket(stack.url)) for _ in range(50)]
        for each in sockets:
            each.subscribe(["flow", flow_id])
        assert web.num_threads() < 80

        stack.api.post(f"/engine/flows/{flow_id}/cancel")
        assert all(b'"status":"failed"' in read_raw(each)[1] for each in waiters)
        heard = [each.through("flow_deactivated") for each in sockets]
        assert heard == [heard[0]] * 50


def test_without_postgres_no_request_waits_for_it_behind_the_others():
    with Stack("web") as stack, ExitStack() as closing:
        stack.crash_postgres()
        asks = [f"GET /engine/flows/a{query} HTTP/1.0\r\n\r\n" for query in ("", "?wait=60000")]
        clients = [closing.enter_context(send_raw(stack.url, ask.encode())) for ask in asks * 400]

        assert all(b"Postgres" in read_raw(each)[1] for each in clients)  # and not "too many requests"


def test_work_of_one_kind_leaves_half_of_the_threads_and_only_its_own_kind_is_refused(monkeypatch):
    monkeypatch.setattr(lanes, "BEHIND_SECONDS", 0)

    async def story():
        threads, release = lanes.Threads(Lane.START), threading.Event()
        stuck = [asyncio.create_task(threads.run(release.wait, "slow")) for _ in range(9)]
        await asyncio.sleep(0.01)
        try:
            with pytest.raises(lanes.Busy):
                await threads.run(release.wait, "slow")
            assert await threads.run(lambda: "served", "other") == "served"
        finally:
            release.set()
        assert all(await asyncio.gather(*stuck))

    asyncio.run(story())


def test_callers_share_a_read_but_never_one_that_began_before_they_asked():
    reads, begun, release = [], threading.Event(), threading.Event()

    def read():
        reads.append(len(reads))
        begun.set()
        release.wait()
        return reads[-1]

    async def story():
        threads = lanes.Threads(Lane.FOLLOW)
        first = asyncio.create_task(threads.read_once("key", read))
        await asyncio.to_thread(begun.wait)
        later = [asyncio.create_task(threads.read_once("key", read)) for _ in range(5)]
        await asyncio.sleep(0)
        release.set()
        return await asyncio.gather(first, *later)

    assert asyncio.run(story()) == [0, 1, 1, 1, 1, 1]


def test_one_read_of_events_serves_all_sockets_but_none_that_subscribed_after_it():
    rig, reads = Rig(service("ask")), []
    flow = Aggregate("flow", *rig.start("ask"))

    def each_event(*wanted):
        reads.append(wanted)
        return rig.engine.reading.each_event(*wanted)

    async def story():
        recent = Recent(SimpleNamespace(each_event=each_event), lanes.Threads(Lane.FOLLOW))
        heard = await asyncio.gather(*(recent.events(flow, 0, since=0) for _ in range(50)))
        assert (heard[0][0].type, heard, len(reads)) == ("flow_started", [heard[0]] * 50, 1)
        await recent.events(flow, 0, since=heard[0][0].read_at)
        assert len(reads) == 2

    asyncio.run(story())


def test_a_slow_script_gets_its_full_time_and_a_runaway_is_still_stopped():
    def run(text, script_ms):
        site = Site(Script("ale", text), Use.PREDICATE, ())
        return lanes.ContainedScripts(Limits(script_ms=script_ms)).evaluate(site, {})

    assert run("(= 100000 (length! (range 0 100000)))", 5000) is True
    with pytest.raises(ScriptError, match="time limit of 20 ms"):
        run("(length! (range))", 20)


def test_runaway_scripts_leave_other_requests_served():
    runaway = script_step("spin", predicate=code("(length! (range))", "ale"))
    with Stack("web", SCRIPT_TIMEOUT=20_000) as stack, ExitStack() as closing:
        api = stack.api
        api.register(runaway, script_step("a"))
        upload = UPLOAD.format("/engine/flows", 18) + '{"goals":["spin"]}'
        before = stack.cpu_seconds("web")
        spinning = [closing.enter_context(send_raw(stack.url, upload.encode())) for _ in range(20)]
        until(lambda: stack.cpu_seconds("web") > before + 0.3)

        assert api.get("/health").ok
        assert api.post("/engine/signals", {"name": "n", "key": 1}).ok
        assert api.read(f"/engine/flows/{api.start('a')}/status")
        assert not select.select(spinning, [], [], 0)[0]


@pytest.mark.parametrize("let", [lanes.Precedence.let_start_in, lanes.Precedence.let_answer_out])
def test_starts_are_let_in_and_out_a_few_at_a_time_in_order_and_held_for_a_report(monkeypatch, let):
    monkeypatch.setattr(lanes, "_HELD_SECONDS", 60)

    async def story():
        precedence, let_in = lanes.Precedence(), []

        async def start(number):
            await let(precedence)
            let_in.append(number)

        with precedence.reporting():
            starts = asyncio.gather(*map(start, range(40)))
            await asyncio.sleep(0.01)
            assert let_in == [0, 1]
        while not starts.done():
            before = len(let_in)
            await asyncio.sleep(0)
            assert len(let_in) <= before + 2
        assert let_in == [*range(40)]

    asyncio.run(story())


def test_a_report_that_never_ends_holds_starts_only_for_a_moment_and_those_behind_are_refused(monkeypatch):
    monkeypatch.setattr(lanes, "BEHIND_SECONDS", 0)
    monkeypatch.setattr(lanes, "_REFUSAL_SECONDS", 0)

    async def story():
        precedence = lanes.Precedence()
        with precedence.reporting():
            return await asyncio.gather(
                *(precedence.let_start_in() for _ in range(4)), return_exceptions=True
            )

    *let_in, refused = asyncio.run(story())
    assert let_in == [None] * 3 and isinstance(refused, lanes.Busy)
