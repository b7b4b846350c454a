import json

import pytest

from tests.flows.observing import bodies, item_statuses, nth_call
from tests.support import problem
from tests.support.definitions import each, output, required, script, subflow, total

ODD = {
    "z first": ["a\x00b", "\ud800", "\udc00\ud800", "😀\u2028", "'; --", "%s {x} $1"],
    "numbers": [2**200, -(2**63) - 1, 0.1, 1e300, 1.0, True, 1],
    "empty": [[], {}, "", None],
    "tagged": {"__type__": "datetime", "__value__": "2020-01-01"},
    "\x00\ud800": {"": 1},
}


def exactly(value):
    """Text tells 1 from 1.0 and from true, and shows the order of keys."""
    return json.dumps(value)


def test_odd_values_cross_a_call_a_callback_a_child_a_feed_and_a_compensation_unchanged(api, service):
    feed = api.unique("latest")
    api.register(
        service.step("echo", lambda call: {"b": call.json["a"]}, needs=["a"], gives=["b"]),
        service.step("later", mode="async", needs=["b"], gives=["c"], undo={}),
        subflow("inner", ["later"], needs=["a"], attributes={"d": output(name="c")}),
        service.step("refuse", problem(400, "no\x00\ud800"), needs=["d"]),
        feeds=[total(feed, "b", "b")],
    )
    flow_id = api.start("refuse", a=ODD)
    call = nth_call(service, "/later")
    call.call_back({"c": call.json["b"]})
    flow = api.deactivated(flow_id)

    assert exactly(bodies(service, "/refuse")[0]["d"]) == exactly(ODD)
    assert exactly(bodies(service, "/undo")[0]["c"]) == exactly(ODD)
    assert exactly(flow["attributes"]["d"][0]["value"]) == exactly(ODD)
    assert exactly(api.events(flow_id, "attribute_set")[0]["data"]["value"]) == exactly(ODD)
    assert api.feed(feed) == ODD
    assert "no\x00\ud800" in flow["error"]


@pytest.mark.parametrize("name", ["\x00", "\ud800", "é" * 200, "a b/c:d", "__type__"], ids=range(5))
def test_any_text_may_name_an_attribute(api, service, name):
    api.register(
        service.step("give", {name: [1]}, gives=[name]),
        service.step("take", attributes={name: required(for_each=True)}),
    )
    assert api.run("take")["attributes"][name][0]["value"] == [1]
    assert bodies(service, "/take") == [{name: 1}]


def test_null_is_a_value_and_meets_a_required_input(api, service):
    api.register(service.step("give", {"a": None}, gives=["a"]), service.step("take", needs=["a", "b"]))
    api.run("take", b=None)
    assert bodies(service, "/take") == [{"a": None, "b": None}]


@pytest.mark.parametrize("size", [5_000, 7_000, 300_000])
def test_large_values_survive_a_rollback_and_a_retry(api, service, size):
    text = "x" * size
    api.register(
        service.step("copy", lambda call: {"b": call.json["a"]}, needs=["a"], gives=["b"]),
        service.step("keep", lambda call: {"c": call.json["b"]}, needs=["b"], gives=["c"], undo={}),
        service.step("send", problem(409), lambda call: {"d": call.json["c"]}, needs=["c"], gives=["d"]),
    )
    failed = api.run("send", a=text)
    flow = api.deactivated(api.post(f"/engine/flows/{failed['id']}/retry").json()["flow_id"])

    assert bodies(service, "/undo") == [{"b": text, "c": text}]
    assert flow["result"] == {"d": text}
    assert len(service.calls("/copy")) == 1


def test_a_flow_of_many_steps_runs_in_order_and_is_undone_in_reverse(api, service):
    names = [f"s{n}" for n in range(40)]
    chain = [
        service.step(name, {f"a{n + 1}": n}, needs=[f"a{n}"], gives=[f"a{n + 1}"], undo={})
        for n, name in enumerate(names)
    ]
    api.register(*chain, script("end", "1 / 0", needs=["a40"]))
    api.run("end", a0=0)

    assert [call.headers["Argyll-Step-ID"] for call in service.calls()] == names + names[::-1]


def test_each_of_many_items_is_called_once_and_undone_once(api, service):
    attributes, wide = {"numbers": each("n")}, {"parallelism": 8}
    api.register(
        service.step(
            "copy",
            lambda call: {"m": call.json["n"]},
            attributes=attributes,
            gives=["m"],
            undo={},
            work_config=wide,
        ),
        script("end", "1 / 0", needs=["m"]),
    )
    flow = api.run("end", numbers=list(range(60)))

    assert flow["executions"]["copy"]["outputs"] == {"m": [{"n": n, "m": n} for n in range(60)]}
    assert item_statuses(flow, "copy") == ["compensated"] * 60
    assert sorted(body["m"] for body in bodies(service, "/undo")) == list(range(60))
    assert len(service.calls("/copy")) == 60
