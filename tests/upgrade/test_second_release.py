"""Today's engine on a database that the second release left, made by make_dump.py."""

import pytest

from tests.flows.observing import bodies, nth_call
from tests.support import Service, until
from tests.upgrade.dumps import Dump, found, only
from tests.upgrade.format_2 import CARD, DEFINITIONS, SCHEDULE, SETTINGS, SHOP

DUMP = Dump(2)


@pytest.fixture(scope="module")
def shop():
    with Service() as service:
        service.route(SHOP, {})
        yield service


@pytest.fixture(scope="module")
def running(shop):
    with DUMP.upgraded("web", "worker", HTTP_PROXY=shop.url, **SETTINGS) as stack:
        yield stack.api


def test_all_that_it_answered_is_still_answered_and_its_definitions_are_recognised():
    with DUMP.upgraded("web", **SETTINGS) as stack:
        assert {path: only(stack.api.read(path), old) for path, old in stack.answers.items()} == stack.answers
        assert found(stack.api, codes=["gave_up"], failed_step="charge", attention=True) == "in-doubt"
        applied = stack.api.post("/engine/apply", DEFINITIONS | {"schedules": [SCHEDULE]}).json()
        assert (applied["created"], applied["updated"]) == ([], [])


def test_a_signal_ends_its_wait_and_the_service_gets_the_sensitive_value(running, shop):
    assert CARD not in DUMP.sql
    running.post("/engine/signals", {"name": "approval", "key": "waiting", "values": {"approved": True}})
    assert running.deactivated("waiting")["status"] == "completed"
    assert bodies(shop, f"{SHOP}/pay") == [{"card": CARD, "approved": True}]


def test_a_kept_signal_is_used(running):
    assert running.run("approval", {"id": "later"})["result"] == {"approved": "early"}


def test_a_timer_ends_and_fires_its_trigger(running):
    assert running.deactivated("asleep")["status"] == "completed"
    until(lambda: running.get("/engine/flows/telling").ok)


def test_a_follow_goes_on_with_its_state_and_without_the_first_request(running, shop):
    assert running.deactivated("following")["result"] == {"file": "kept"}
    assert (len(shop.calls(f"{SHOP}/job")), shop.calls(f"{SHOP}/export")) == (1, [])


def test_paused_work_waits_until_it_is_resumed(running, shop):
    assert running.read("/engine/health/mail")["paused"] and not shop.calls(f"{SHOP}/mail")
    running.post("/engine/steps/mail/resume")
    assert running.deactivated("paused")["status"] == "completed"


def test_a_key_passes_to_the_next_flow_and_its_feed_folds_on(running, shop):
    assert running.post(DUMP.record["webhooks"][f"{SHOP}/take"], {"taken": 30}).ok
    nth_call(shop, f"{SHOP}/take").call_back({"taken": 400})
    running.deactivated("queued")
    assert running.read("/engine/feeds/sold", key="tea")["state"]["value"] == 432


def test_work_in_doubt_is_listed_and_can_be_undone(running, shop):
    assert [entry["kind"] for entry in running.state("in-doubt")["attention"]] == ["in_doubt"]
    assert running.post("/engine/flows/in-doubt/resolve", {"action": "undo"}).status_code == 409
    running.post("/engine/flows/in-doubt/resolve", {"action": "undo", "outputs": {"amount": 5}})
    assert nth_call(shop, f"{SHOP}/undo/charge").token == DUMP.record["tokens"][f"in-doubt {SHOP}/charge"]
