"""How Steps share a worker, and the caps that hold them back."""

from argyll.engine.worker.backlog import Backlog
from argyll.model.calls.attempts import Success
from argyll.model.definitions.steps import HttpAction
from argyll.model.flows.due import DueKey, Hint
from tests.core.story import ASYNC, service, sub_flow
from tests.worker.rig import Rig

PATIENT = HttpAction("http://127.0.0.1/", timeout=10**9)


def steps(*ids, **work):
    return [service(id, invoke=PATIENT, **work) for id in ids]


def test_a_flow_behind_another_steps_backlog_goes_into_the_first_round():
    rig = Rig(*steps("bulk", "quick"))
    bulk, quick = rig.start("bulk", 300), rig.start("quick")
    rig.play(1)
    assert rig.calling("quick") == quick
    assert rig.calling("bulk") == bulk[:63]


def test_a_steps_work_goes_by_age_whatever_order_its_hints_came_in():
    backlog = Backlog()
    hints = [Hint(b"flow", DueKey.work(str(at)), at, True, "pay") for at in (30, 10, 99, 20, 10)]
    for hint in hints:
        backlog.add(hint)
    assert [hint.at for hint in backlog.take(50, 10)] == [10, 20, 30]
    assert backlog.next_at == 99


def test_a_full_backlog_still_takes_other_steps_work_and_what_the_sweep_finds():
    backlog = Backlog()
    for n in range(50_010):
        backlog.add(Hint(b"flow", DueKey.work(str(n)), 5, True, "bulk"))
        if n == 2000:
            backlog.take(5, 0)
    assert len(backlog) == 50_000
    backlog.add(quick := Hint(b"flow", DueKey.work("quick"), 9, True, "quick"))
    backlog.add(old := Hint(b"flow", DueKey.work("old"), 1, True, "bulk"), swept=True)
    assert backlog.take(9, 2) == [old, quick]


def test_steps_whose_services_hang_leave_room_for_another():
    hung = [f"hung-{n}" for n in range(10)]
    rig = Rig(*steps(*hung, "healthy"), cap=200)
    for step_id in hung:
        rig.start(step_id, 200 if step_id == hung[0] else 20)
        rig.play()
    rig.start("healthy", 5)
    rig.play()
    assert [len(rig.calling(step_id)) for step_id in hung] == [160, 6, 6, 5, 5, 4, 4, 3, 3, 2]
    rig.answer("healthy")
    for _ in range(5):
        rig.play()
        rig.answer("healthy")
    assert [call.step_id for call in rig.sent].count("healthy") == 5


def test_held_work_goes_oldest_first_and_is_not_passed_by_new_work():
    rig = Rig(*steps("pay"), cap=1)
    flow_ids = rig.start("pay", 3)
    rig.play()
    assert "dispatch_deferred" in rig.events(flow_ids[1])
    for _ in range(3):
        rig.answer()
        flow_ids += rig.start("pay")
        rig.play()
    rig.finish()
    assert [call.flow_id for call in rig.sent] == flow_ids


def test_room_that_is_freed_goes_to_the_step_with_the_fewest_calls():
    rig = Rig(*steps("early", "late"), cap=20)
    rig.start("early", 100)
    rig.play()
    rig.start("late", 100)
    rig.play()
    for _ in range(30):
        rig.answer(count=1)
        rig.play()
    assert (len(rig.calling("early")), len(rig.calling("late"))) == (8, 8)


def test_a_round_fills_every_free_slot_in_one_commit():
    rig = Rig(*steps("pay", max_concurrency=5))
    rig.start("pay", 8)
    rig.store.writes.clear()
    rig.play()
    assert (len(rig.under_way), max(rig.store.writes)) == (5, 5)


def test_the_catalogs_cap_holds_for_flows_under_way():
    rig = Rig(*steps("pay", max_concurrency=4))
    flow_ids = rig.start("pay", 12)
    rig.play()
    rig.define(*steps("pay", max_concurrency=2))
    for left in (3, 2, 2, 2):
        rig.answer(count=1)
        rig.play()
        rig.sweep()
        rig.play()
        assert len(rig.under_way) == left
    rig.define(*steps("pay"))
    rig.engine.catalog.current()
    rig.sweep()
    rig.play()
    assert [call.flow_id for call in rig.sent] == flow_ids


def test_a_cap_that_is_added_holds_for_flows_whose_plans_have_none():
    def catalog(**work):
        return (
            *steps("pay", **work),
            *steps("label"),
            service("go", gives=["x"]),
            sub_flow("pack", "label", ["x"], **work),
        )

    rig = Rig(*catalog())
    rig.start("pay", 3)
    rig.start("pack", 3)
    rig.define(*catalog(max_concurrency=1))
    rig.engine.catalog.current()
    rig.play()
    rig.answer("go", result=Success({"x": 1}))
    rig.play(12)
    assert (len(rig.calling("pay")), len(rig.calling("label"))) == (1, 1)
    rig.finish()
    assert rig.statuses() == {"completed"}


def test_one_step_does_not_flood_its_service_and_holds_up_no_other():
    rig = Rig(*steps("mail", "other"), step_cap=5)
    mails = rig.start("mail", 12)
    rig.start("other", 3)
    rig.play()
    assert (rig.calling("mail"), len(rig.calling("other"))) == (mails[:5], 3)
    rig.answer("mail", 2)
    rig.play()
    assert rig.calling("mail") == mails[2:7]
    rig.finish()
    assert rig.statuses() == {"completed"}


def test_the_cap_for_each_step_gives_way_to_its_own_and_leaves_async_calls_alone():
    rig = Rig(*steps("own", max_concurrency=8), service("job", invoke=ASYNC), step_cap=5)
    rig.start("own", 12)
    rig.start("job", 12)
    rig.play(20)
    assert (len(rig.calling("own")), len(rig.calling("job"))) == (8, 12)
