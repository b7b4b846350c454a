import json

from hypothesis import example, given, settings
from hypothesis import strategies as st

from tests.support import Api, Reply, problem, until
from tests.web.clients import read_raw, refusal, script_step, send_raw

ODD = {"z": "a\x00b\ud800😀", "a": [2**70, 1.0, [], {}, None, True], "__type__": "datetime"}


def test_values_come_back_exactly_and_in_their_order(api, service):
    api.register(service.step("echo", lambda call: {"y": call.json["x"]}, needs=["x"], gives=["y"]))
    started = api.post("/engine/flow?wait=20000", {"goals": ["echo"], "inputs": {"x": ODD}}).json()
    state = api.state(started["flow_id"])
    for value in (started["result"]["y"], state["result"]["y"], state["attributes"]["x"][0]["value"]):
        assert json.dumps(value) == json.dumps(ODD)


def test_a_null_value_is_shown_and_what_has_no_value_is_left_out(admin):
    admin.register(script_step("a", needs=["x"]))
    state = admin.state(admin.start("a", x=None))
    assert state["attributes"]["x"] == [{"value": None, "set_at": state["created_at"]}]
    assert "error" not in state


def test_a_wait_ends_with_the_outcome_or_with_its_time(api, service):
    api.register(service.step("pay", mode="async"))
    started = api.post("/engine/flows?wait=50", {"goals": ["pay"]})
    assert (started.status_code, started.json()["status"]) == (201, "active")
    path = f"/engine/flows/{started.json()['flow_id']}"
    waiter = send_raw(api.url, f"GET {path}?wait=60000 HTTP/1.1\r\nHost: here\r\n\r\n".encode())
    until(service.calls)[0].call_back(problem(422, "card declined"))
    assert "card declined" in json.loads(read_raw(waiter)[1])["error"]


def test_bad_callbacks_leave_the_work_waiting(api, service):
    api.register(service.step("pay", gives=["x"], mode="async"))
    flow_id = api.start("pay")
    [call] = until(service.calls)
    for body in (b"[]", b"null", b"{", Reply(body=b"<html>", headers=problem(422).headers)):
        assert refusal(call.call_back(body), 400)
    url = call.headers["Argyll-Webhook-URL"]
    for wrong in (url.replace(call.token, "%00"), url.replace("/pay/", "/%00/"), url.replace(flow_id, "%00")):
        assert refusal(Api(wrong).post("", {}), 400)
    cut = f"POST {url.removeprefix(api.url)} HTTP/1.1\r\nHost: here\r\nContent-Length: 9\r\n\r\n"
    assert read_raw(send_raw(api.url, cut.encode(), then_close=True))[0] == 400
    assert api.state(flow_id)["status"] == "active"
    assert call.call_back().ok and api.outcome(flow_id)["result"] == {}


def test_a_flow_is_cancelled_and_retried_with_or_without_a_body(api, service):
    api.register(service.step("a", problem(503), work_config={"init_backoff": 60_000}))
    flow_id = api.start("a")
    assert refusal(api.post(f"/engine/flows/{flow_id}/retry"), 409)
    assert api.post(f"/engine/flows/{flow_id}/cancel", {"reason": "no\x00"}).ok
    assert api.deactivated(flow_id)["error"] == "cancelled: no\x00"
    retried = api.post(f"/engine/flows/{flow_id}/retry", {"id": api.unique("again")})
    assert (retried.status_code, retried.json()) == (201, {"flow_id": api.unique("again")})
    assert api.post(f"/engine/flows/{api.unique('again')}/cancel").ok


def test_a_deep_child_can_be_read_and_called_back(api, service):
    ids = [f"{depth}".ljust(200, "x") for depth in range(16)]
    parents = [
        {"id": id, "type": "flow", "flow": {"goals": [child]}}
        for id, child in zip(ids, [*ids[1:], "leaf"], strict=True)
    ]
    api.register(service.step("leaf", mode="async"), *parents)
    root = api.start(ids[0], {"id": api.unique("r" * 190)})
    [call] = until(service.calls)
    assert api.state(call.flow_id)["status"] == "active"
    assert call.call_back().ok and api.deactivated(root)["status"] == "completed"


def test_events_can_be_read_in_pages_of_any_size(api):
    api.register(script_step("a"))
    flow_id = api.run("a")["id"]
    events = api.events(flow_id)
    for first in range(len(events) + 2):
        page = api.read(f"/engine/flows/{flow_id}/events", limit=2, **{"from": first})
        assert page == {"events": events[first : first + 2], "count": len(events[first : first + 2])}


def test_paging_gives_each_matching_flow_once_and_newest_first(admin):
    admin.register(script_step("a"))
    base = admin.unique("p")
    tags = {
        f"{base}{'_x'[n % 2]}{n}": [tag for bit, tag in enumerate("ab\x00") if n >> bit & 1]
        for n in range(14)
    }
    for id in tags:
        admin.start("a", {"id": id, "tags": tags[id]})

    @settings(max_examples=25)
    @given(
        st.integers(1, 15), st.sampled_from(["", "_", "x1", "%", "\x00"]), st.sets(st.sampled_from("ab\x00"))
    )
    def check(limit, more, wanted):
        query, seen = {"id_prefix": base + more, "tags": sorted(wanted), "limit": limit}, []
        while True:
            page = admin.post("/engine/flows/query", query).json()
            seen += [flow["id"] for flow in page["flows"]]
            if not page["has_more"]:
                break
            assert page["count"] == limit
            query["cursor"] = page["next_cursor"]
        assert seen == [id for id in reversed(tags) if id.startswith(base + more) and wanted <= set(tags[id])]

    check()
    first = admin.read("/engine/flows", limit=2, cursor="")
    second = admin.read("/engine/flows", limit=2, cursor=first["next_cursor"])
    assert [flow["id"] for flow in first["flows"] + second["flows"]] == list(reversed(tags))[:4]


def test_a_damaged_cursor_or_odd_filter_is_never_a_500(admin):
    admin.register(script_step("a"))
    admin.start("a"), admin.start("a")
    cursor = admin.read("/engine/flows", limit=1)["next_cursor"]

    @settings(max_examples=80)
    @given(st.integers(0, len(cursor)), st.text(st.characters(), max_size=30))
    @example(0, "\ud800")
    @example(0, "9" * 30)
    def check(place, junk):
        response = admin.post("/engine/flows/query", {"cursor": cursor[:place] + junk + cursor[place + 1 :]})
        assert response.ok or "cursor" in refusal(response, 400)
        assert admin.post("/engine/flows/query", {"id_prefix": junk, "tags": [junk]}).json()["flows"] == []

    check()
