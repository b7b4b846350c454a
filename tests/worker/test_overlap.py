"""Rounds that overlap: one is decided while Postgres commits another."""

import asyncio
import random

import pytest

from argyll import loops
from argyll.engine.worker import rounds
from argyll.model.calls.attempts import FailedAttempt
from tests.core.story import service
from tests.worker.rig import Rig
from tests.worker.test_rounds import CHAIN, PATIENT, PRICE


class OnALoop(Rig):
    """Its rounds run by themselves, as strands. A commit is made, and answered, when the test says so."""

    def __init__(self, *definitions, **options):
        super().__init__(*definitions, **options)
        self.commits = []
        self._write, self.store.write = self.store.write, self._write_later

    def run(self, story):
        async def both():
            self.playing = loops.start(self.rounds.run)
            await asyncio.wait_for(asyncio.gather(story(), self.playing), 60)

        asyncio.run(both())

    async def rest(self):
        for _ in range(30):
            await asyncio.sleep(0)

    async def commit(self, place=0):
        self.commits.pop(place).set_result(None)
        await self.rest()

    async def end(self):
        self.rounds.stop()
        self.rounds.end()
        while self.commits or self.under_way:
            self.answer(result=PRICE)
            await (self.commit() if self.commits else self.rest())
            await self.rest()

    def start_helper(self, work, *arguments):
        loops.start(work, *arguments)

    def _write_later(self, changes):
        if strand := loops.strand():
            self.commits.append(told := strand.loop.create_future())
            strand.wait_for(told)
        return self._write(changes)


def test_a_second_round_is_committed_and_makes_its_calls_while_the_first_waits_for_postgres():
    async def story():
        first = rig.start("charge", 3)
        await rig.rest()
        second = rig.start("charge", 10)
        await rig.rest()
        assert (len(rig.commits), rig.sent) == (2, [])
        await rig.commit(1)
        assert rig.calling("quote") == second
        await rig.commit()
        assert rig.calling("quote") == second + first
        await rig.end()

    (rig := OnALoop(*CHAIN)).run(story)


def test_a_few_hints_wait_for_the_round_under_way_and_any_number_wait_for_two():
    rig = Rig(*CHAIN)
    rig.held_rounds = held = []
    begun = []
    for count in (1, 2, 10, 200):
        rig.start("charge", count)
        rig.play()
        begun.append(len(held))
    assert (begun, rig.rounds.next_at()) == ([1, 1, 2, 2], None)

    [urgent] = rig.start("charge", priority="high")
    held.pop(0)()
    rig.play()
    held.pop()()
    assert rig.calling("quote")[1] == urgent


def test_answers_that_come_in_the_loops_next_turns_share_a_round():
    async def story():
        rig.start("charge", 3)
        await rig.rest()
        await rig.commit()
        rig.store.writes.clear()
        for _ in range(3):
            rig.answer(count=1, result=PRICE)
            await asyncio.sleep(0)
        await rig.rest()
        await rig.commit()
        assert (rig.store.writes, len(rig.calling("charge"))) == ([3], 3)
        await rig.end()

    (rig := OnALoop(*CHAIN)).run(story)


def test_a_stopping_worker_ends_only_when_both_rounds_have_recorded_their_results():
    async def story():
        flow_ids = rig.start("quote", 20)
        await rig.rest()
        await rig.commit()
        rig.rounds.stop()
        rig.rounds.end()
        for _ in range(2):
            rig.answer(count=10, result=PRICE)
            await rig.rest()
        assert len(rig.commits) == 2
        await rig.commit(1)
        assert not rig.playing.done()
        await rig.commit()
        assert rig.playing.done()
        assert all("flow_completed" in rig.events(each) for each in flow_ids)

    (rig := OnALoop(*CHAIN)).run(story)


@pytest.mark.parametrize("seed", range(8))
def test_however_commits_end_or_are_lost_each_claim_is_sent_once_within_every_cap(seed, monkeypatch):
    monkeypatch.setattr(rounds, "_WORTH_A_SECOND_ROUND", 1)
    dice = random.Random(seed)
    patient = {"invoke": PATIENT, "max_retries": -1, "init_backoff": 100, "max_backoff": 100}
    rig = OnALoop(
        service("quote", gives=["price"], **patient),
        service("charge", ["price"], max_concurrency=3, **patient),
        cap=8,
    )

    async def story():
        flow_ids, most_at_once = rig.start("charge", 25), 0
        while rig.store.due.rows:
            rig.store.faults = [dice.choice(["request", "answer", *[None] * 6])]
            rig.store.clock += dice.choice([0, 1, 200])
            most_at_once = max(most_at_once, len(rig.commits))
            if rig.commits and dice.random() < 0.6:
                await rig.commit(dice.randrange(len(rig.commits)))
            assert len(rig.under_way) <= 8
            assert len(rig.calling("charge")) <= 3
            rig.answer(
                count=dice.randrange(4), result=dice.choice([FailedAttempt("busy", 503), *[PRICE] * 4])
            )
            if dice.random() < 0.1:
                rig.sweep()
            rig.rounds.add([])  # so that it looks at the clock
            await rig.rest()
        assert (rig.statuses(), rig.store.due.slots, most_at_once > 1) == ({"completed"}, set(), True)
        assert len({(call.token, call.attempt) for call in rig.sent}) == len(rig.sent)
        assert sum(rig.events(each).count("work_started") for each in flow_ids) == len(rig.sent)
        assert all(rig.events(each).count("work_succeeded") == 2 for each in flow_ids)
        rig.store.faults = []
        rig.store.clock += 1000
        await rig.end()

    rig.run(story)
