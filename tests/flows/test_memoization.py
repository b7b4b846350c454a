import time

from tests.flows.observing import bodies, once_waiting
from tests.support import problem, until
from tests.support.definitions import each, subflow, total


def geocode(service, *answers, **fields):
    return service.step("geocode", *answers or [{"lat": 56}], gives=["lat"], handling="memoized", **fields)


def test_equal_inputs_share_a_result_whatever_their_key_order_and_meta(api, service):
    api.register(
        geocode(service, needs=["place"], attributes={"by": {"role": "meta", "meta": {"key": "flow_id"}}})
    )
    places = [{"town": "Oban", "no": 1}, {"no": 1, "town": "Oban"}, {"town": "Oban", "no": True}]

    assert [api.run("geocode", place=place)["result"] for place in places] == [{"lat": 56}] * 3
    assert len(service.calls()) == 2


def test_each_item_has_its_own_entry(api, service):
    api.register(geocode(service, attributes={"places": each("place")}))
    api.run("geocode", places=["a", "b"])

    assert len(api.run("geocode", places=["b", "c"])["result"]["lat"]) == 2
    assert [body["place"] for body in bodies(service, "/geocode")] == ["a", "b", "c"]


def test_a_new_description_keeps_the_entries_and_a_new_timeout_does_not(api, service):
    for fields, calls in [
        ({}, 1),
        ({"description": "Finds places", "tags": ["maps"]}, 1),
        ({"timeout": 9000}, 2),
    ]:
        api.register(geocode(service, **fields))
        api.run("geocode")
        assert len(service.calls()) == calls


def test_a_failure_is_not_remembered(api, service):
    api.register(geocode(service, problem(404), {"lat": 56}))
    assert [api.run("geocode")["status"] for _ in range(2)] == ["failed", "completed"]


def test_an_entry_expires(api, service):
    api.register(geocode(service, {"lat": 1}, {"lat": 2}, work_config={"memo_ttl": 300}))
    began = time.monotonic()

    until(lambda: api.run("geocode")["result"] == {"lat": 2})

    assert time.monotonic() - began >= 0.3


def test_a_hit_folds_and_needs_no_healthy_service_while_a_miss_waits_for_one(api, service):
    feed, health = api.unique("lat"), service.route("/health")
    api.register(geocode(service, needs=["place"], http={"health": health}), feeds=[total(feed, "lat")])
    api.run("geocode", place="Oban")
    service.route("/health", problem(503))
    until(lambda: api.read("/engine/health/geocode")["status"] == "unhealthy")

    miss = api.start("geocode", place="Mull")
    once_waiting(api, miss, "geocode", "health")
    assert api.run("geocode", place="Oban")["status"] == "completed"
    assert (api.feed(feed), len(service.calls("/geocode"))) == (112, 1)

    service.route("/health")
    assert api.deactivated(miss)["status"] == "completed"
    assert len(api.events(miss, "dispatch_deferred")) == 1


def test_a_flow_step_is_remembered_unless_it_holds_work_that_can_be_undone(api, service):
    api.register(
        service.step("look", {"n": 1}, gives=["n"]),
        service.step("book", {"m": 1}, gives=["m"], undo={}),
        subflow("looking", ["look"], handling="memoized"),
        subflow("booking", ["book"], handling="memoized"),
    )
    for _ in range(2):
        api.run(["looking", "booking"])

    assert (len(service.calls("/look")), len(service.calls("/book"))) == (1, 2)
