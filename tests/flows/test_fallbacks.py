from tests.flows.observing import held, nth_call, once_waiting, paths, statuses
from tests.support import problem
from tests.support.definitions import code, fallback, required


def test_a_later_goal_set_waits_and_is_skipped_if_it_never_comes(api, service):
    api.register(service.step("fly", mode="async", gives=["ticket"]), service.step("drive"))
    flow_id = api.start(fallback("fly", "drive"))
    once_waiting(api, flow_id, "drive", "goal_set")
    nth_call(service, "/fly").call_back({"ticket": "air"})
    flow = api.deactivated(flow_id)

    assert (flow["result"], statuses(flow)["drive"]) == ({"ticket": "air"}, "skipped")


def test_sets_are_tried_in_turn_and_reuse_what_is_done(api, service):
    api.register(
        service.step("pack", {"bag": 1}, gives=["bag"], undo={}),
        service.step("fly", problem(409), needs=["bag"]),
        service.step("sail", problem(409)),
        service.step("drive", {"ticket": "road"}, needs=["bag"], gives=["ticket"]),
    )
    assert api.run(fallback("fly", "sail", "drive"))["result"] == {"ticket": "road"}
    assert paths(service) == ["/pack", "/fly", "/sail", "/drive"]


def test_what_only_the_failed_set_needed_is_undone_while_the_fallback_runs(api, service):
    api.register(
        service.step("visa", {"visa": 1}, gives=["visa"], undo={}),
        service.step("fly", problem(409), needs=["visa"]),
        service.step("drive", held(gate := service.gate())),
    )
    flow_id = api.start(fallback("fly", "drive"))
    nth_call(service, "/undo/visa")
    gate.set()

    assert api.deactivated(flow_id)["status"] == "completed"


def test_what_was_kept_for_a_set_that_never_comes_is_undone(api, service):
    api.register(
        service.step("pack", {"bag": 1}, gives=["bag"], undo={}),
        service.step("fly", problem(409), needs=["bag"]),
        service.step("sail"),
        service.step("drive", needs=["bag"]),
    )
    assert api.run(fallback("fly", "sail", "drive"))["status"] == "completed"
    assert paths(service) == ["/pack", "/fly", "/sail", "/undo/pack"]


def test_goals_all_skipped_by_a_match_hand_over_only_if_there_is_an_else(api, service):
    api.register(
        service.step("fly", attributes={"km": required(match=code("value > 500"))}), service.step("drive")
    )

    assert api.run("fly", km=20)["status"] == "completed"
    assert statuses(api.run(fallback("fly", "drive"), km=20)) == {"fly": "skipped", "drive": "completed"}


def test_a_match_does_not_hide_the_failure_of_its_provider(api, service):
    api.register(
        service.step("route", problem(404, "no such town"), gives=["km"]),
        service.step("fly", attributes={"km": required(match=code("value > 500"))}),
    )
    assert "no such town" in api.run("fly")["error"]


def test_when_every_set_fails_the_error_is_that_of_the_last(api, service):
    api.register(service.step("fly", problem(409, "fog")), service.step("drive", problem(409, "snow")))
    assert "snow" in api.run(fallback("fly", "drive"))["error"]
