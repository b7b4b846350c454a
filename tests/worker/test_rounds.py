"""What a round loads, commits and sends, and what it does when something fails."""

import random

import pytest
from msgspec.structs import replace

from argyll import loops
from argyll.engine.worker import helpers, rounds
from argyll.engine.worker.attempts import Claimed, instead_of_sending
from argyll.model.calls.attempts import FailedAttempt, Success
from argyll.model.definitions.scripts import Script
from argyll.model.definitions.steps import HttpAction
from argyll.model.events import flow_key
from argyll.model.flows.messages import Renew
from tests.core.story import each, log_of, script, service, sub_flow
from tests.worker.rig import Rig

PATIENT = HttpAction("http://127.0.0.1/", timeout=10**9)
CHAIN = (service("quote", gives=["price"], invoke=PATIENT), service("charge", ["price"], invoke=PATIENT))
PRICE = Success({"price": 5})


def test_a_round_takes_one_read_and_one_commit_and_flows_with_calls_out_stay_in_memory():
    rig = Rig(*CHAIN)
    rig.start("charge", 20)
    rig.store.writes.clear()
    rig.play(1)
    rig.answer(result=PRICE)
    rig.play(1)
    assert (rig.store.loads, rig.store.writes, len(rig.calling("charge"))) == ([20], [20, 20], 20)


def test_a_flow_that_awaits_a_slow_call_leaves_memory():
    rig = Rig(*CHAIN)
    rig.start("charge")
    rig.play()
    rig.wait(5000)
    rig.answer(result=PRICE)
    rig.play(1)
    assert (rig.store.loads, len(rig.calling("charge"))) == ([1, 1], 1)


def test_one_transition_settles_and_claims_many_items_but_not_a_whole_fan_out():
    rig = Rig(service("ship", [each("box")], invoke=PATIENT, parallelism=1000))
    rig.start("ship", box=[list(range(500))])
    rig.play(1)
    assert 32 <= len(rig.under_way) <= 64
    rig.finish()
    assert (rig.statuses(), len({call.token for call in rig.sent}), len(rig.sent)) == (
        {"completed"},
        500,
        500,
    )
    assert len(rig.store.writes) < 50


def test_a_flow_that_changed_during_its_call_is_decided_again():
    rig = Rig(*CHAIN)
    cancelled, other = rig.start("charge", 2)
    rig.play()
    rig.engine.flows.cancel(cancelled, None)
    rig.answer(result=PRICE)
    rig.play()
    assert rig.calling("charge") == [other]
    assert rig.events(cancelled).count("work_succeeded") == 1


@pytest.mark.parametrize("faults", [["request"], ["answer"], ["answer", "request"], ["request", "answer"]])
def test_a_claim_whose_commit_got_no_answer_is_sent_once(faults):
    rig = Rig(*CHAIN, cap=1)
    [flow_id] = rig.start("charge")
    for step_id in ("quote", "charge"):
        rig.store.faults = list(faults)
        rig.answer(result=PRICE)
        rig.play()
        assert not rig.under_way
        for _ in faults:
            rig.wait(200)
        rig.store.faults = []
        assert rig.calling(step_id) == [flow_id]
    rig.finish()
    assert (rig.statuses(), rig.events(flow_id).count("work_started"), len(rig.sent)) == ({"completed"}, 2, 2)


def test_a_flow_that_cannot_be_read_fails_alone_and_keeps_its_row():
    rig = Rig(*CHAIN)
    damaged, sound = rig.start("charge", 2)
    rig.store.flows[flow_key(damaged)].head = "!"
    rig.play()
    [(place, (error, _))] = rig.store.due.raised.items()
    assert (rig.calling("quote"), place[0], place in rig.store.due.rows) == ([sound], flow_key(damaged), True)
    assert "DecodeError" in error


def test_a_result_that_raises_does_not_take_the_others_of_its_flow_with_it():
    rig = Rig(service("ship", [each("box")], ["label"], invoke=PATIENT, parallelism=3))
    [flow_id] = rig.start("ship", box=[[1, 2, 3]])
    rig.play()
    rig.answer(count=1, result=Success({"label": object()}))
    rig.answer(result=Success({"label": "a"}))
    rig.play(10)
    assert (rig.events(flow_id).count("work_succeeded"), len(rig.store.due.raised)) == (2, 1)


def test_a_slow_script_and_a_fold_wait_for_a_helper_thread_and_delay_no_other_flow():
    counting = Script("ale", "((lambda-rec count (n) (if (< n 20000) (count (inc n)) n)) price)")
    slow = replace(script("sum", "", ["price"], ["result"]), script=counting)
    rig = Rig(*CHAIN, slow, service("pay", gives=["paid"], invoke=PATIENT), log_of("paid"))
    [summing], [folding], [plain] = rig.start("sum"), rig.start("pay"), rig.start("charge")
    rig.play(helpers=False)
    rig.answer(result=Success({"price": 5, "paid": 5}))
    rig.play(helpers=False)
    assert rig.calling("charge") == [plain]
    assert "work_succeeded" not in rig.events(summing) + rig.events(folding)
    rig.finish()
    assert rig.statuses() == {"completed"}


def test_a_wide_fan_out_starts_with_a_helper_and_goes_on_in_the_rounds():
    rig = Rig(*CHAIN, service("ship", ["price", each("box")], invoke=PATIENT, parallelism=10))
    rig.start("ship", box=[list(range(600))])
    rig.play()
    rig.answer(result=PRICE)
    rig.play(helpers=False)
    assert not rig.under_way
    rig.play()
    rig.answer()
    rig.play(helpers=False)
    assert (len(rig.calling("ship")), len(rig.sent)) == (10, 21)


def test_folds_into_different_keys_share_a_commit_and_a_slow_one_is_left_for_a_thread():
    counting = Script("ale", "((lambda-rec count (n) (if (< n 20000) (count (inc n)) n)) paid)")
    feed = replace(log_of("paid"), key="account", seed="0", fold=counting)
    rig = Rig(service("pay", ["account"], ["paid"], invoke=PATIENT), feed)
    for account in "abcd":
        rig.start("pay", account=[account])
    rig.play()
    rig.store.writes.clear()
    rig.answer(count=1, result=Success({"paid": 0}))
    rig.answer(result=Success({"paid": 30_000}))
    rig.play()
    assert (rig.store.writes, rig.statuses()) == ([3, 1], {"completed"})
    states = rig.store.feeds.read([feed.address(account) for account in "abcd"])
    assert [state.value for state in states] == [20_000, 30_000, 30_000, 30_000]


def test_jobs_that_got_no_helper_thread_are_tried_again_with_their_results(monkeypatch):
    def no_thread(*_, **__):
        raise loops.NoThread("can't start new thread")

    counting = Script("ale", "((lambda-rec count (n) (if (< n 20000) (count (inc n)) n)) price)")
    slow = replace(script("sum", "", ["price"], ["result"]), script=counting)
    feed = replace(log_of("paid"), seed="0", fold=Script("ale", counting.text.replace("price", "paid")))
    rig = Rig(*CHAIN, slow, service("pay", gives=["paid"], invoke=PATIENT), feed)
    [summing], [folding] = rig.start("sum"), rig.start("pay")
    rig.play()
    rig.answer(result=Success({"price": 5, "paid": 5}))
    with monkeypatch.context() as patch:
        patch.setattr(loops, "off_loop", no_thread)
        rig.play()
    assert "flow_completed" not in rig.events(summing) + rig.events(folding)
    rig.wait(200)
    assert (rig.statuses(), len(rig.sent)) == ({"completed"}, 2)


def test_after_one_transition_was_slow_the_plans_other_flows_go_to_helper_threads(monkeypatch):
    rig = Rig(*CHAIN)
    rig.start("charge", 3)
    with monkeypatch.context() as patch:
        patch.setattr(helpers, "QUICK_SECONDS", -1)
        rig.play(1, helpers=False)
    rig.start("quote")
    rig.play(helpers=False)
    assert rig.calling("quote") == ["charge-0", "quote-3"]
    rig.play()
    assert len(rig.calling("quote")) == 4


def test_a_step_whose_results_pile_up_for_helper_threads_begins_no_more_until_they_are_done(monkeypatch):
    monkeypatch.setattr(rounds, "MOST_WITH_HELPERS", 5)
    rig = Rig(*CHAIN, service("pay", gives=["paid"], invoke=PATIENT), log_of("paid"))
    rig.start("pay", 5)
    rig.play()
    rig.answer(result=Success({"paid": 5}))
    rig.play(helpers=False)
    more, other = rig.start("pay", 2), rig.start("quote")
    rig.play(helpers=False)
    assert (rig.calling("pay"), rig.calling("quote")) == ([], other)
    rig.play()
    assert rig.calling("pay") == more


def test_a_stopping_worker_settles_its_calls_claims_nothing_and_passes_on_its_hints():
    rig = Rig(*CHAIN)
    [called] = rig.start("charge")
    rig.play()
    [waiting] = rig.start("charge")
    rig.rounds.stop()
    rig.answer(result=PRICE)
    rig.rounds.end()
    rig.rounds.run()
    assert (len(rig.sent), rig.events(called).count("work_succeeded")) == (1, 1)
    offered = {(hint.flow, hint.step_id) for hint in rig.passed_on if hint.needs_worker}
    assert offered == {(flow_key(called), "charge"), (flow_key(waiting), "quote")}


def test_a_claim_that_has_grown_old_is_renewed_and_a_very_old_one_is_given_back():
    rig = Rig(*CHAIN)
    [flow_id] = rig.start("charge")
    rig.play()
    [first] = rig.under_way
    assert instead_of_sending(first, rig.store.clock + 900) is None
    assert instead_of_sending(first, rig.store.clock + 30_000) == first.attempt.ended(None)

    rig.store.clock += 3000
    renewal = instead_of_sending(first, rig.store.clock)
    assert isinstance(renewal, Renew)
    rig.report(first, renewal)
    rig.play()
    [renewed] = rig.under_way
    assert renewed == Claimed(first.flow, first.attempt._replace(claimed_at=renewal.sent_at), rig.store.clock)
    assert instead_of_sending(renewed, rig.store.clock + 3000) is None  # after as slow a commit
    assert rig.events(flow_id).count("work_started") == 1


@pytest.mark.parametrize("seed", range(12))
def test_whatever_commits_are_lost_each_claim_is_sent_once_within_every_cap(seed):
    dice = random.Random(seed)
    patient = {"invoke": PATIENT, "max_retries": -1, "init_backoff": 100, "max_backoff": 100}
    rig = Rig(
        service("pick", [each("box")], ["picked"], parallelism=4, **patient),
        service("weigh", gives=["weight"], max_concurrency=2, **patient),
        sub_flow("pack", "weigh", ["picked"]),
        log_of("weight"),
        cap=8,
    )
    rig.start("pack", 12, box=[[1, 2, 3, 4, 5]])
    for _ in range(3000):
        if not rig.store.due.rows:
            break
        rig.store.faults = [dice.choice(["request", "answer", *[None] * 8]) for _ in range(5)]
        rig.store.clock += dice.choice([0, 1, 200])
        rig.play(1, helpers=dice.random() < 0.5)
        assert len(rig.under_way) <= 8
        assert len(rig.calling("weigh")) <= 2
        result = dice.choice([FailedAttempt("busy", 503), *[Success({"picked": 1, "weight": 1})] * 4])
        rig.answer(count=dice.randrange(4), result=result)
        if dice.random() < 0.1:
            rig.sweep()
    assert (rig.statuses(), rig.store.due.rows, rig.store.due.slots) == ({"completed"}, {}, set())
    assert len({(each.call.token, each.call.attempt) for each in rig.attempts}) == len(rig.attempts)

    rig.store.faults = []
    rig.start("pick", 10, box=[[1]])
    rig.wait(200)
    assert len(rig.under_way) == 6  # no lost commit has kept a part of the cap


def test_a_flow_goes_on_though_telling_others_of_its_commit_raises(caplog):
    def fail(change):
        raise RuntimeError("the exporter is broken")

    rig = Rig(*CHAIN)
    rig.start("charge", 2)
    rig.committed = fail
    rig.play()
    rig.answer(result=PRICE)
    rig.finish()
    assert (rig.statuses(), len(rig.sent)) == ({"completed"}, 4)
    assert "the exporter is broken" in caplog.text


def test_a_fan_out_that_is_loaded_anew_reads_its_next_items_together(monkeypatch):
    rig = Rig(service("ship", [each("box")], invoke=PATIENT, parallelism=20))
    rig.start("ship", box=[list(range(200))])
    rig.play()
    rig.wait(5000)  # so that it leaves memory
    reads, fetch = [], rig.store.fetch_records
    monkeypatch.setattr(
        rig.store, "fetch_records", lambda key, names: reads.append(names) or fetch(key, names)
    )
    rig.answer()
    rig.play(1)
    assert len(rig.sent) == 40
    assert [len(names) for names in reads if names[0].startswith("item/")] == [20, 1, 8, 64]
