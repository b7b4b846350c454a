import pytest

from tests.flows.observing import nth_call
from tests.support.definitions import code, required, script, subflow, total

SPACES = [
    {"id": "north", "qbe": [["north"], ["shared"]]},
    {"id": "south", "selector": code('value.id != "oats"')},
]


def crop(id, tonnes, *tags):
    return script(id, f"{{crop: {tonnes}}}", gives=["crop"], tags=tags)


@pytest.fixture(autouse=True)
def farm(api):
    mill = script(
        "mill",
        "{flour: crop}",
        attributes={"crop": required(collect="all")},
        gives=["flour"],
        tags=["shared"],
    )
    api.register(crop("oats", 1, "north"), crop("maize", 2), mill, spaces=SPACES)


def test_a_flow_is_planned_from_its_space_alone(api):
    assert api.run("mill", {"space_id": "north"})["result"] == {"flour": [1]}
    assert api.run("mill", {"space_id": "south"})["result"] == {"flour": [2]}
    assert sorted(api.run("mill")["result"]["flour"]) == [1, 2]
    assert api.post("/engine/flows", {"goals": ["maize"], "space_id": "north"}).status_code == 404


def test_membership_follows_a_change_of_tags(api):
    api.register(crop("oats", 1), crop("maize", 2, "north"))
    assert api.run("mill", {"space_id": "north"})["result"] == {"flour": [2]}


def test_a_child_runs_in_its_steps_space_or_else_in_its_parents(api):
    local = subflow("local", ["mill"], gives=["flour"], tags=["north"])
    api.register(local, local | {"id": "abroad", "flow": {"goals": ["mill"], "space_id": "south"}})

    assert api.run("local", {"space_id": "north"})["result"] == {"flour": [1]}
    assert api.run("abroad", {"space_id": "north"})["result"] == {"flour": [2]}


def test_a_feed_folds_the_steps_that_were_in_its_space_when_the_flow_was_planned(api, service):
    feed, barley = api.unique("harvest"), service.step("barley", mode="async", gives=["crop"])
    api.register(barley | {"tags": ["north"]}, feeds=[total(feed, "crop", space_id="north")])
    flow_id = api.start("mill")
    api.register(barley)
    nth_call(service, "/barley").call_back({"crop": 40})

    assert api.deactivated(flow_id)["plan"]["feeds"][feed]["sources"] == ["barley", "oats"]
    assert api.feed(feed) == 41
