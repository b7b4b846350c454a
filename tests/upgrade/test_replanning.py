"""Flows that began under an earlier release move to today's catalog."""

import pytest

from tests.flows.observing import bodies, nth_call
from tests.support import Service, until
from tests.upgrade import format_1, format_2
from tests.upgrade.dumps import Dump, found
from tests.upgrade.format_1 import SHOP, step


@pytest.fixture
def shop():
    with Service() as service:
        service.route(SHOP, {})
        yield service


def replan(api, flow_id, **body):
    answer = api.post(f"/engine/flows/{flow_id}/replan", body)
    assert answer.ok, answer.text
    return {name: ids for name, ids in answer.json().items() if ids}


def test_a_flow_of_the_first_release_takes_a_mended_url_in_its_children(shop):
    dump = Dump(1)
    with dump.upgraded("web", "worker", HTTP_PROXY=shop.url) as stack:
        api = stack.api
        assert found(api, outdated=True) == ""
        line = step("line", ["n"], ["m"], format_1.AN_HOUR | {"endpoint": f"{SHOP}/mended"})
        undo = step("reserve", [], ["seat"], undo=format_1.AN_HOUR | {"endpoint": f"{SHOP}/release"})
        assert api.post("/engine/apply", {"steps": [line, undo]}).json()["outdated"] == {
            "line": 1,
            "reserve": 1,
        }
        assert replan(api, "parent") == {"changed": ["lines/line"], "kept": ["lines/line"]}
        assert replan(api, "undoing") == {"kept": ["reserve"]}
        assert replan(api, "undoing", force=["reserve"]) == {"changed": ["reserve"]}

        assert api.post(dump.record["webhooks"][f"{SHOP}/line"], {"m": 1}).ok
        nth_call(shop, f"{SHOP}/mended").call_back({"m": 2})
        assert api.deactivated("parent")["status"] == "completed"
        assert api.post(dump.record["webhooks"][f"{SHOP}/undo/reserve"], {}).ok
        assert "attention" not in api.deactivated("undoing")


def test_a_flow_of_the_second_release_gains_a_step_and_waits_for_another_signal(shop):
    with Dump(2).upgraded("web", "worker", HTTP_PROXY=shop.url, **format_2.SETTINGS) as stack:
        api = stack.api
        assert found(api, outdated=True) == ""
        approval, _, pay, *_ = format_2.DEFINITIONS["steps"]
        pay = pay | {"attributes": pay["attributes"] | {"risk": {"role": "required"}}}
        steps = [approval | {"wait": {"signal": "verdict"}}, pay, step("screen", ["card"], ["risk"])]
        shop.route(f"{SHOP}/screen", {"risk": 1})
        api.post("/engine/apply", {"steps": steps}).raise_for_status()
        assert found(api, outdated=True) == "waiting"
        assert replan(api, "waiting") == {"changed": ["approval", "pay"], "added": ["screen"]}
        until(lambda: api.read("/engine/waits", signal="verdict")["count"])

        api.post("/engine/signals", {"name": "verdict", "key": "waiting", "values": {"approved": True}})
        assert api.deactivated("waiting")["status"] == "completed"
        assert bodies(shop, f"{SHOP}/pay") == [{"card": format_2.CARD, "approved": True, "risk": 1}]
