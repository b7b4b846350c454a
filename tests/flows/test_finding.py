"""One history is made on the real stack and in memory, and each must give the same pages."""

from datetime import datetime

import pytest

from argyll.model.values.instants import rfc3339
from argyll.schemas.answers import FLOW_PAGE
from argyll.schemas.base import read, write
from argyll.schemas.definitions import BundleSchema
from argyll.schemas.queries import FlowQuerySchema
from argyll.schemas.requests import StartSchema
from tests.core.story import Story
from tests.support import Service, Stack, problem, until
from tests.support.definitions import NO_RETRY, each, fallback, script, subflow

INDEXED = {"role": "output", "indexed": True}
NEWEST_FIRST = ["b-waits", "b-again", "b-stuck", "b-child", "a-stuck", "a-broken", "a-note"]


def definitions(service):
    return [
        script("note", "{ref: order}", attributes={"order": {"role": "required", "indexed": True}}),
        script("broken", "1 / 0"),
        service.step(
            "pay",
            {"paid": 1},
            attributes={"n": each("n")},
            gives=["paid"],
            undo=problem(422),
            work_config=NO_RETRY,
        ),
        script("ship", "1 / 0", needs=["paid"]),
        subflow("outer", ["ship"], needs=["n"]),
        service.step("wait", mode="async", timeout=600_000),
    ]


def make_history(engine):
    engine.start("a-note", fallback("note", "broken"), {"order": "o-1"}, ["red", "\0é"])
    engine.start("a-broken", ["broken"], {}, ["red"])
    engine.start("a-stuck", ["ship"], {"n": [1, 2]}, ["blue"])
    engine.start("b-child", ["outer"], {"n": [1]}, ["red", "blue"])
    engine.start("b-stuck", ["ship"], {"n": [1]}, [])
    engine.retry("b-stuck", "b-again")
    engine.start("b-waits", ["wait"], {}, ["red"])


class Real:
    def __init__(self, api, steps):
        self.api = api
        api.register(*steps)

    def start(self, id, goals, inputs, tags):
        self.api.start(goals, {"id": id, "tags": tags}, **inputs)
        if id == "b-waits":
            until(lambda: self.api.events(id, "flow_started"))
        else:
            self.api.deactivated(id)

    def retry(self, id, new_id):
        assert self.api.post(f"/engine/flows/{id}/retry", {"id": new_id}).status_code == 201
        self.api.deactivated(new_id)

    def page(self, **query):
        answer = self.api.post("/engine/flows/query", query)
        assert answer.ok, answer.text
        assert self.api.read("/engine/flows", **query) == answer.json()
        return answer.json()


class InMemory:
    def __init__(self, steps):
        bundle = read(BundleSchema(), {"steps": steps})
        self.story = Story(*bundle.steps)

    def start(self, id, goals, inputs, tags):
        self.story.create(*read(StartSchema(), {"id": id, "goals": goals, "inputs": inputs, "tags": tags}))
        self._settle()

    def retry(self, id, new_id):
        self.story.retry(id, new_id)
        self._settle()

    def page(self, **query):
        return write(FLOW_PAGE, self.story.engine.reading.flows(read(FlowQuerySchema(), query)))

    def _settle(self):
        self.story.work()
        while calls := [each.call for each in self.story.unanswered if each.call.step_id == "pay"]:
            if calls[0].action == "invoke":
                self.story.answer("pay", paid=1)
            else:
                self.story.refuse("pay")
        self.story.wait(10)


@pytest.fixture(scope="module", params=["postgres", "memory"])
def engine(request):
    """Has a stack of its own, since a filter such as `retried` would find other tests' Flows too."""
    with Service() as service:
        if request.param == "memory":
            make_history(engine := InMemory(definitions(service)))
            yield engine
        else:
            with Stack("web", "worker") as stack:
                make_history(engine := Real(stack.api, definitions(service)))
                yield engine


def ids(page):
    return [flow["id"] for flow in page["flows"]]


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ({}, " ".join(NEWEST_FIRST)),
        ({"id_prefix": "a-"}, "a-stuck a-broken a-note"),
        ({"id_prefix": "b-child"}, "b-child"),
        ({"id_prefix": "%"}, ""),
        ({"tags": ["red"]}, "b-waits b-child a-broken a-note"),
        ({"tags": ["red", "blue"]}, "b-child"),
        ({"tags": ["\0é", "order:o-1"]}, "a-note"),
        ({"statuses": ["active", "completed"]}, "b-waits a-note"),
        ({"goals": ["broken"]}, "a-broken a-note"),
        ({"goals": ["note", "broken", "outer", "nobody"]}, "b-child a-broken a-note"),
        ({"goals": ["pay"]}, ""),
        ({"failed_step": "ship"}, "b-again b-stuck b-child a-stuck"),
        ({"failed_step": "outer"}, "b-child"),
        ({"codes": ["script", "expired"]}, "b-again b-stuck b-child a-stuck a-broken"),
        ({"codes": ["refused"]}, ""),
        ({"codes": ["script"], "failed_step": "outer", "cancelled": False}, "b-child"),
        ({"codes": ["script"], "cancelled": True}, ""),
        ({"cancelled": False, "retried": False, "attention": False}, "b-waits a-broken a-note"),
        ({"attention": True}, "b-again b-child a-stuck"),
        ({"attention": False}, "b-waits b-stuck a-broken a-note"),
        ({"retried": True}, "b-stuck"),
        ({"retried": False}, "b-waits b-again b-child a-stuck a-broken a-note"),
        ({"retried": False, "attention": False}, "b-waits a-broken a-note"),
        ({"retried": False, "failed_step": "ship"}, "b-again b-child a-stuck"),
        ({"retried": False, "attention": True, "goals": ["ship"]}, "b-again a-stuck"),
        ({"retried": True, "attention": True}, ""),
        ({"attention": True, "tags": ["blue"], "id_prefix": "a"}, "a-stuck"),
        ({"attention": False, "statuses": ["failed", "active"], "id_prefix": "b"}, "b-waits b-stuck"),
        ({"tags": ["red"], "goals": ["wait", "broken"], "statuses": ["failed"]}, "a-broken"),
    ],
    ids=str,
)
def test_a_query_finds_the_same_flows_in_one_page_and_in_many(engine, query, found):
    assert ids(engine.page(**query)) == found.split()
    for limit in (1, 2):
        pages = [engine.page(**query, limit=limit)]
        while pages[-1]["has_more"]:
            pages.append(engine.page(**query, limit=limit, cursor=pages[-1]["next_cursor"]))
        assert [id for page in pages for id in ids(page)] == found.split()
        assert all(page["count"] == limit for page in pages[:-1]) and (pages[-1]["count"] or not found)


def test_since_includes_its_instant_and_until_does_not(engine):
    [started] = [flow["timestamp"] for flow in engine.page(id_prefix="a-stuck")["flows"]]
    just_after = rfc3339(round(datetime.fromisoformat(started).timestamp() * 1000) + 1)
    assert ids(engine.page(since=started)) == NEWEST_FIRST[:5]
    assert ids(engine.page(until=started)) == NEWEST_FIRST[5:]
    assert ids(engine.page(since=started, until=just_after, attention=True)) == ["a-stuck"]
    assert ids(engine.page(until=started, tags=["red"], statuses=["failed"])) == ["a-broken"]
    elsewhere = datetime.fromisoformat(started).astimezone(
        datetime.fromisoformat("2000-01-01T00:00+05:30").tzinfo
    )
    assert ids(engine.page(since=elsewhere.isoformat())) == NEWEST_FIRST[:5]


def test_a_summary_tells_what_went_wrong_and_what_became_of_it(engine):
    flows = {flow["id"]: flow for flow in engine.page()["flows"]}
    fields = ("goals", "failed_step", "retried_by", "attention")
    assert {id: tuple(map(flows[id].get, fields)) for id in ("a-note", "a-stuck", "b-child", "b-stuck")} == {
        "a-note": (["note", "broken"], None, None, 0),
        "a-stuck": (["ship"], "ship", None, 2),
        "b-child": (["outer"], "outer", None, 1),
        "b-stuck": (["ship"], "ship", "b-again", 0),
    }
    assert flows["a-stuck"]["error"].startswith("step ship failed") and "error" not in flows["a-note"]


@pytest.mark.parametrize(
    "query",
    [
        {"since": "yesterday"},
        {"since": "2030-01-01T00:00:00"},
        {"until": 5},
        {"until": "2030-13-01T00:00:00Z"},
        {"attention": "true"},
        {"retried": 1},
        {"codes": ["gave-up"]},
        {"cancelled": "no"},
        {"goals": "ship"},
        {"goals": ["a b"]},
        {"failed_step": "\0"},
        {"cursor": "1; --"},
        {"failed": "ship"},
    ],
    ids=str,
)
def test_a_bad_filter_is_refused_by_name(api, query):
    answer = api.post("/engine/flows/query", query)
    assert answer.status_code == 400 and answer.json()["error"].startswith(next(iter(query)))


def test_a_cancel_is_told_from_a_refusal_whatever_its_words_and_from_its_first_moment(api, service):
    api.register(
        service.step("hold", {}, mode="async", undo={}),
        service.step("ship", problem(422, "cancelled: by us")),
    )
    tag = api.unique("tag")
    refused, cancelled = api.run("ship", {"tags": [tag]})["id"], api.start("hold", {"tags": [tag]})
    until(lambda: service.calls("/hold"))
    api.post(f"/engine/flows/{cancelled}/cancel")

    def found(**filters):
        return [
            (each["id"], each["status"]) for each in api.read("/engine/flows", tags=tag, **filters)["flows"]
        ]

    assert found(cancelled=True) == found(codes="cancelled") == [(cancelled, "active")]
    assert found(cancelled=False) == found(codes=["refused", "script"]) == [(refused, "failed")]
    listed = api.read("/engine/flows", tags=tag, failed=True)["flows"]
    assert [each["phase"] for each in listed] == ["undoing", "failed"]


def found_by(api, tag):
    return ids(api.post("/engine/flows/query", {"tags": [tag]}).json())


def test_a_flow_is_found_by_its_indexed_inputs_and_outputs_and_by_its_childrens(api):
    key = api.unique("k")
    outputs = {"refs": INDEXED, "flag": INDEXED, "whole": INDEXED, "plain": {"role": "output"}}
    text = "{refs: [key, 7, 1.5, true, null, [8]], flag: true, whole: {a: 1}, plain: key}"
    api.register(
        script("learn", text, attributes=outputs | {"key": {"role": "required"}}),
        subflow("inner", ["learn"], needs=["key"]),
        subflow("outer", ["inner"], attributes={"key": {"role": "required", "indexed": True}}),
    )
    flow = api.run("outer", {"tags": ["mine"]}, key=key)
    assert sorted(flow["tags"]) == [f"key:{key}", "mine", "refs:1.5", "refs:7", f"refs:{key}"]
    assert found_by(api, f"key:{key}") == found_by(api, f"refs:{key}") == [flow["id"]]
    assert found_by(api, f"plain:{key}") == []
    [item] = flow["executions"]["outer"]["work_items"].values()
    for pasted in (f" {key}\n", f"refs:{key}", flow["id"], item["child_flow_id"]):
        assert [each["id"] for each in api.read("/engine/flows", search=pasted)["flows"]] == [flow["id"]]
    assert "search: must not be blank" in api.post("/engine/flows/query", {"search": " "}).text


def test_a_flow_gets_at_most_100_indexed_tags_of_at_most_500_characters(api):
    longest = api.unique("k").ljust(500 - len("refs:"), "x")
    refs = [longest + "x", longest, longest, *(api.unique(n) for n in range(120))]
    api.register(script("learn", "{refs: given}", needs=["given"], attributes={"refs": INDEXED}))
    flow = api.run("learn", {"tags": ["mine"]}, given=refs)
    assert len(flow["tags"]) == 101 and flow["result"] == {"refs": refs}
    asked = [longest + "x", longest, api.unique(98), api.unique(99)]
    assert [bool(found_by(api, f"refs:{each}")) for each in asked] == [False, True, True, False]


def test_a_long_decimal_is_indexed_with_all_its_digits(api):
    api.register(script("take", attributes={"n": {"role": "required", "indexed": True}}))
    started = api.post(
        "/engine/flows?wait=9000", data='{"goals": ["take"], "inputs": {"n": 0.12345678901234567891}}'
    )
    assert found_by(api, "n:0.12345678901234567891") == [started.json()["flow_id"]]
