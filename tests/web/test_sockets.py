import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from select import select

import psutil
import psycopg
import pytest
import websocket
from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support import Stack, until
from tests.support.definitions import script, total
from tests.web.clients import Socket, read_raw, script_step, send_raw

ASK = "GET /engine/flows/{}?wait=60000 HTTP/1.1\r\nHost: here\r\n\r\n"
ODD_IDS = ["flow", "feed", "catalog", "cluster", "_", "a:b", "\x00:\x00", "\ud800", ""]
anything = st.recursive(
    st.none() | st.booleans() | st.integers() | st.sampled_from(ODD_IDS),
    lambda inner: st.lists(inner, max_size=3),
)
subscription = st.fixed_dictionaries(
    {"sub_id": st.text(min_size=1, max_size=2)},
    optional={
        "aggregate_ids": st.lists(
            st.tuples(st.sampled_from(ODD_IDS[:2]), st.sampled_from(ODD_IDS)), max_size=2
        )
        | anything,
        "event_types": st.just(["none"]) | anything,
        "include_state": st.just(True) | anything,
        "from_sequence": st.integers(),
    },
)


@pytest.fixture
def client(api):
    with Socket(api.url) as connected:
        yield connected


def brief(events):
    return [(event["sequence"], event["type"], event["data"]) for event in events]


def waiting_step(service):
    return service.step("pay", mode="async", timeout=600_000)


def test_a_flow_named_before_it_exists_is_followed_and_can_be_replayed(api, client):
    api.register(script_step("a"))
    flow = ["flow", api.unique("flow")]
    assert client.subscribe(flow, include_state=True) == []
    state = api.run("a", {"id": flow[1]})
    live = client.through("flow_deactivated")
    assert brief(live) == brief(api.events(flow[1]))
    assert (live[0]["id"], live[0]["sub_id"], type(live[0]["timestamp"])) == (flow, "s", int)
    assert client.subscribe(flow, include_state=True) == [{"id": flow, "data": state, "sequence": len(live)}]
    client.subscribe(flow, from_sequence=2)
    assert client.through("flow_deactivated") == live[2:]


def test_subscriptions_are_filtered_replaced_and_ended_one_by_one(api, client):
    client.subscribe(["catalog"], sub_id="ended")
    client.subscribe(["catalog"], sub_id="replaced")
    client.send("unsubscribe", sub_id="ended")
    client.subscribe(["flow", "other"], sub_id="replaced")
    # No other test here makes this event, so none that an earlier one made can still be on its way.
    client.subscribe(sub_id="all", event_types=["step_updated"])
    api.register(script_step("a"))
    api.register(script_step("a", tags=["changed"]))
    heard = client.next()
    assert (heard["sub_id"], heard["type"], heard["id"]) == ("all", "step_updated", ["catalog", "_"])
    assert client.subscribe(["cluster"], include_state=True)[0]["data"]["nodes"]


def test_a_state_and_the_events_after_it_add_up_under_concurrent_writes(api, client):
    ids = [f"s{n}" for n in range(40)]
    with ThreadPoolExecutor(4) as pool:
        writes = [pool.submit(api.register, script_step(id)) for id in ids]
        writes[5].result()
        [state] = client.subscribe(["catalog"], include_state=True)
        events = [client.next() for _ in range(len(ids) - len(state["data"]["steps"]))]
    assert sorted([*state["data"]["steps"], *(event["data"]["step"]["id"] for event in events)]) == sorted(
        ids
    )
    assert [event["sequence"] - state["sequence"] for event in events] == list(range(len(events)))


def test_any_message_is_answered_and_the_socket_lives_on(client):
    @settings(max_examples=150)
    @given(
        st.binary(max_size=8)
        | anything.map(json.dumps)
        | st.fixed_dictionaries({"type": st.just("subscribe"), "data": subscription | anything}).map(
            json.dumps
        )
    )
    @example("[" * 5000)
    @example(
        json.dumps({"type": "subscribe", "data": {"sub_id": "s", "aggregate_ids": [["catalog"]] * 1001}})
    )
    def check(message):
        client.raw.send(
            message,
            websocket.ABNF.OPCODE_BINARY if isinstance(message, bytes) else websocket.ABNF.OPCODE_TEXT,
        )
        while "sequence" in (answer := client.next()):
            pass
        assert answer["type"] == "subscribed" or answer["error"]

    check()


def test_a_burst_of_messages_is_answered_in_order_and_an_oversized_one_closes(client):
    for n in range(200):
        client.send("subscribe", sub_id=str(n), aggregate_ids=[["flow", "none"]])
    assert [client.next()["sub_id"] for _ in range(200)] == [str(n) for n in range(200)]
    client.raw.send(" " * (2**20 + 1))
    assert client.close_code() == 1009


def test_no_event_is_missed_or_repeated_when_redis_or_postgres_drops():
    with Stack("web") as stack, Socket(stack.url) as client:
        client.subscribe(["catalog"])
        stack.api.register(script_step("before"))
        stack.kill("redis")
        stack.api.register(*(script_step(f"without-redis-{n}") for n in range(70)))
        heard = [client.next() for _ in range(71)]
        stack.start("redis")
        stack.api.register(script_step("before-the-crash"))
        stack.crash_postgres()
        stack.start("postgres")
        until(lambda: stack.api.post("/engine/steps", script_step("after")).ok)
        heard += [client.next(), client.next()]
        assert brief(heard) == brief(stack.api.read("/engine/catalog/events")["events"])


def test_a_client_that_does_not_read_is_closed_and_its_seat_is_freed():
    with Stack("web", WEB_CONNECTIONS=10) as stack:
        stack.api.register(script_step("big", description="x" * 2_000_000))
        process = psutil.Process(stack.pids("web")[-1])
        before = process.memory_info().rss
        with Socket(stack.url, sockopt=[(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)]) as deaf:
            for n in range(500):  # a gigabyte, if it were queued
                deaf.send("subscribe", sub_id=str(n), aggregate_ids=[["catalog"]], from_sequence=0)
            refusals = []

            def seated():
                assert process.memory_info().rss - before < 100 * 2**20
                try:
                    with Socket(stack.url) as other:
                        return other.subscribe() == []
                except websocket.WebSocketBadStatusException as refused:
                    refusals.append(refused.status_code)

            until(seated)
            assert set(refusals) == {503}


def test_waiters_past_their_share_are_answered_at_once(service):
    with Stack("web", WEB_CONNECTIONS=14) as stack, ThreadPoolExecutor(11) as pool:
        stack.api.register(waiting_step(service))
        flow_id = stack.api.start("pay")
        waits = [pool.submit(stack.api.read, f"/engine/flows/{flow_id}", wait=60_000) for _ in range(11)]
        until(lambda: sum(wait.done() for wait in waits) == 2)
        stack.api.post(f"/engine/flows/{flow_id}/cancel")
        assert sorted(wait.result()["status"] for wait in waits) == ["active"] * 2 + ["failed"] * 9


def test_hundreds_of_sockets_and_waiters_hold_no_connection_and_end_at_sigterm(service):
    def connections():
        with psycopg.connect(stack.database_url) as connection:
            query = "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'argyll'"
            return connection.execute(query).fetchone()[0]

    with Stack("web", DATABASE_POOL_SIZE=3) as stack, ExitStack() as closing:
        stack.api.register(waiting_step(service))
        flow_id = stack.api.start("pay")
        waiters = [
            closing.enter_context(send_raw(stack.url, ASK.format(flow_id).encode())) for _ in range(200)
        ]
        clients = [closing.enter_context(Socket(stack.url)) for _ in range(200)]
        for client in clients:
            client.subscribe(["catalog"])

        stack.api.register(script_step("meanwhile"))
        assert {client.next()["type"] for client in clients} == {"step_registered"}
        assert 1 <= connections() <= 3
        assert select(waiters, [], [], 0)[0] == []

        stack.terminate("web", wait=False)
        assert {client.close_code() for client in clients} == {1001}
        assert {json.loads(read_raw(waiter)[1])["status"] for waiter in waiters} == {"active"}
        assert stack.wait("web", seconds=15) == 0
        assert "Traceback" not in stack.logs("web")


def test_one_key_of_a_feed_is_followed_whatever_its_text(api, client):
    fund, key = api.unique("fund"), "a:b/\0\ud800"
    api.register(
        script("give", "{gift: 1}", needs=["who"], gives=["gift"]), feeds=[total(fund, "gift", key="who")]
    )
    version = api.read(f"/engine/feeds/{fund}")["state"]["version"]
    [item] = client.subscribe(["feed", f"{fund}:{version}:{key}"], include_state=True)
    assert (item["data"]["key"], item["data"]["value"], item["sequence"]) == (key, 0, 0)
    for who in ("other", key):
        api.run("give", who=who)
    [event] = client.through("feed_folded")
    assert (event["id"], event["data"]["key"], event["data"]["value"]) == (item["id"], key, 1)
