"""The pages for those on call: their commands are typed, and a service answers as the page tells."""

import pytest

from tests.docs import transcripts
from tests.docs.pages import ROOT
from tests.support import problem, until

HOW_TO = ROOT / "docs" / "how-to"


@pytest.fixture
def follow(api, service, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def listed():
        return {flow["id"] for flow in api.read("/engine/flows?attention=true&statuses=completed")["flows"]}

    def following(name, **routes):
        for path, answers in routes.items():
            service.route(f"/{path.replace('_', '-')}", *answers if isinstance(answers, list) else [answers])
        of_other_tests = listed()
        transcripts.follow(HOW_TO / f"{name}.md", api, service, tmp_path)
        assert listed() <= of_other_tests, "a Flow that went as intended needs attention"

    return following


def test_after_the_outage_each_order_is_paid_for_and_shipped_once(follow, service):
    follow(
        "outage",
        charge=lambda call: {"charge_id": f"c-{call.json['order']}"},
        refund=[None, problem(403, "key expired"), problem(403, "key expired"), None],
        ship=[*[problem(503, "carrier is down")] * 3, {}],
    )
    until(lambda: len(service.calls("/ship")) == 6)
    assert sorted(call.json["order"] for call in service.calls("/charge")) == [1, 1, 2, 2, 3]
    assert [call.json["charge_id"] for call in service.calls("/refund")] == ["c-1", "c-2", "c-3", "c-2"]
    assert sorted(call.json["charge_id"] for call in service.calls("/ship")[3:]) == ["c-1", "c-2", "c-3"]


def test_after_the_move_the_rollback_and_the_new_order_reach_the_new_service(follow, service):
    follow("moving", old={"reservation": "r-1"}, new={"reservation": "r-2"})
    until(lambda: len(service.calls()) == 3)
    assert sorted(call.path for call in service.calls()) == ["/new/release", "/new/reserve", "/old/reserve"]
