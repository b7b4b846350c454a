import pytest
from msgspec.structs import replace

from argyll.model.definitions.catalog import Bundle
from argyll.model.definitions.schedules import Overlap, Schedule
from argyll.model.flows.views import FlowQuery
from tests.store.test_exclusive import Process
from tests.support.catalogs import request, step

MINUTE = 60_000


class Nightly:
    """A schedule whose minutes pass when the test says so, and whose Flows last until they are cancelled."""

    def __init__(self, database, monkeypatch):
        self.database, self.engine, self.now = database, Process(database), database.now()
        monkeypatch.setattr(database, "now", lambda: self.now)
        self.schedule = Schedule(id="report", cron="* * * * *", flow=request("a"))
        self.now += MINUTE

    def set(self, overlap):
        self.schedule = replace(self.schedule, overlap=overlap)
        self.engine.catalog.apply(Bundle(steps=(step("a"),), schedules=(self.schedule,)))

    def tick(self, minutes=1):
        self.now += minutes * MINUTE
        self.engine.schedules.run_due()
        return self.schedule.flow_id(self.schedule.latest_tick(self.now))

    @property
    def flows(self):
        return [each.id for each in self.engine.reading.flows(FlowQuery(tags=("schedule:report",))).flows][
            ::-1
        ]

    @property
    def last_skipped(self):
        tick = self.engine.schedules.statuses([self.schedule])["report"].last_skipped
        return tick and self.schedule.flow_id(tick)


@pytest.fixture
def nightly(database, monkeypatch):
    return Nightly(database, monkeypatch)


def test_flows_overlap_by_default_and_have_the_schedules_tag(nightly):
    nightly.set(Overlap.ALLOW)
    assert [nightly.tick(), nightly.tick()] == nightly.flows
    assert nightly.engine.reading.state(nightly.flows[1])[0].exclusive is None


def test_a_tick_is_skipped_while_the_last_flow_or_its_retry_is_active(nightly):
    nightly.set(Overlap.SKIP)
    first, skipped = nightly.tick(), nightly.tick()
    assert (nightly.flows, nightly.last_skipped) == ([first], skipped)

    nightly.engine.flows.cancel(first, None)
    retry = nightly.engine.recovery.retry(first)
    skipped = nightly.tick()
    nightly.engine.flows.cancel(retry, None)
    assert ([first, retry, nightly.tick()], skipped) == (nightly.flows, nightly.last_skipped)


def test_a_tick_whose_start_was_not_recorded_is_not_skipped_for_its_own_flow(nightly):
    nightly.set(Overlap.SKIP)
    nightly.engine.flows.start(nightly.schedule.flow_id(nightly.now), nightly.schedule.request)
    assert ([nightly.tick(0)], None) == (nightly.flows, nightly.last_skipped)


def test_a_tick_queues_behind_the_last_flow(nightly):
    nightly.set(Overlap.QUEUE)
    first, second = nightly.tick(), nightly.tick()
    [wait] = nightly.engine.reading.state(second)[0].executions["a"].waiting_for
    assert (wait.kind, wait.flow_id) == ("exclusive", first)


@pytest.mark.parametrize("overlap", [Overlap.SKIP, Overlap.QUEUE])
def test_a_flow_from_before_overlap_was_set_is_not_overlapped(nightly, overlap):
    nightly.set(Overlap.ALLOW)
    first = nightly.tick()
    nightly.set(overlap)
    nightly.tick()
    assert nightly.flows == [first]

    nightly.engine.flows.cancel(first, None)
    assert [first, nightly.tick(0 if overlap is Overlap.QUEUE else 1)] == nightly.flows
