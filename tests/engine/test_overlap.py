import pytest
from msgspec.structs import replace

from argyll.engine.schedules import Schedules
from argyll.model.definitions.catalog import Bundle
from argyll.model.definitions.schedules import Overlap, Schedule
from argyll.model.errors import Conflict
from argyll.model.flows.views import FlowQuery
from argyll.model.waiting.exclusive import OnConflict
from argyll.store.interface.operations import TICKS_MISSED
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

    def set(self, overlap, **fields):
        self.schedule = replace(self.schedule, overlap=overlap, **fields)
        self.engine.catalog.apply(Bundle(steps=(step("a"),), schedules=(self.schedule,)))

    def tick(self, minutes=1):
        self.now += minutes * MINUTE
        self.engine.schedules.run_due()
        return self.schedule.flow_id(self.now)

    @property
    def flows(self):
        return [
            each.id
            for each in self.engine.reading.flows(FlowQuery(tags=("schedule:report",), limit=999)).flows
        ][::-1]

    @property
    def last_skipped(self):
        tick = self.engine.schedules.statuses([self.schedule])["report"].last_skipped
        return tick and self.schedule.flow_id(tick)

    @property
    def missed(self):
        return self.engine.schedules.statuses([self.schedule])["report"].missed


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
    nightly.engine.flows.start(nightly.schedule.flow_id(nightly.now), nightly.schedule.request(0))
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


def test_without_tick_input_the_latest_tick_runs_and_the_others_are_on_record(nightly):
    nightly.set(Overlap.ALLOW)
    minute = nightly.now // MINUTE * MINUTE
    assert [nightly.tick(4), nightly.tick(3)] == nightly.flows
    assert nightly.missed == (5, minute + MINUTE, minute + 7 * MINUTE)
    assert nightly.engine.store.metrics.totals()[TICKS_MISSED] == 5


def test_with_tick_input_the_latest_hundred_are_caught_up_and_a_backfill_runs_the_rest(nightly):
    nightly.set(Overlap.ALLOW, tick_input="at")
    every = [nightly.schedule.flow_id(nightly.now + n * MINUTE) for n in range(1, 104)]
    nightly.tick(103)
    assert (nightly.flows, nightly.missed.ticks) == (every[3:], 3)
    assert nightly.engine.schedules.backfill("report", *nightly.missed[1:]) == every[:3]
    assert (sorted(nightly.flows), nightly.missed) == (every, None)


@pytest.mark.parametrize("on_conflict", [None, OnConflict.REJECT])
def test_ticks_that_are_caught_up_queue_where_others_are_skipped(nightly, on_conflict):
    nightly.set(Overlap.SKIP, tick_input="at", flow=replace(request("a"), on_conflict=on_conflict))
    first = nightly.tick()
    nightly.tick(2)
    skipped = nightly.tick()
    assert (len(nightly.flows), nightly.last_skipped, nightly.missed) == (3, skipped, None)
    for queued in nightly.flows[1:]:
        [wait] = nightly.engine.reading.state(queued)[0].executions["a"].waiting_for
        assert (wait.kind, wait.flow_id) == ("exclusive", first)


def test_a_change_during_downtime_loses_no_tick_and_a_pause_misses_none(nightly):
    nightly.set(Overlap.ALLOW, tick_input="at")
    nightly.now += 2 * MINUTE
    nightly.set(Overlap.QUEUE)
    nightly.tick(0)
    assert (len(nightly.flows), nightly.missed) == (2, None)

    nightly.now += 3 * MINUTE
    nightly.set(Overlap.QUEUE, paused=True)
    nightly.tick(50)
    nightly.set(Overlap.QUEUE, paused=False)
    nightly.tick()
    assert (len(nightly.flows), nightly.missed.ticks) == (3, 3)


def test_a_refused_tick_is_missed_if_no_other_does_its_work(nightly):
    nightly.set(Overlap.ALLOW, tick_input="at")
    nightly.engine.catalog.apply(Bundle(steps=(step("a", ["lacking"]),)))
    nightly.tick(2)
    nightly.set(Overlap.ALLOW)
    last = nightly.tick()
    assert (nightly.flows, nightly.missed.ticks) == ([last], 2)
    assert len(nightly.engine.schedules.backfill("report", *nightly.missed[1:])) == 2


def test_a_backfill_refuses_ticks_whose_flows_retention_may_have_deleted(nightly):
    nightly.set(Overlap.ALLOW, tick_input="at")
    engine, now = nightly.engine, nightly.now
    schedules = Schedules(engine.store, engine.catalog, engine.flows.start, retention=5 * MINUTE)
    with pytest.raises(Conflict, match="FLOW_RETENTION"):
        schedules.backfill("report", now - 7 * MINUTE, now)
    assert schedules.backfill("report", now - 5 * MINUTE, now) == nightly.flows != []
