import subprocess
import sys
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace
from uuid import uuid4

import pytest

from argyll.calls import answers
from argyll.core.catalog import feed_changes
from argyll.core.flows import exclusive
from argyll.core.items import attention, doubt, following, keys, late, outputs, pairing, remains, unfolded
from argyll.core.retry import deleting, keeping, stale_reads
from argyll.core.steps import after, attempts
from argyll.engine import signals
from argyll.engine.commit.failed_folds import FailedFolds
from argyll.engine.outbox import OutboxReader
from argyll.engine.signals import Signals
from argyll.model.definitions.triggers import Trigger, TriggerInput
from argyll.model.flows.state import Compensation
from argyll.store.changes import Change
from argyll.store.memory.audit import MemoryAudit
from argyll.store.memory.exclusive import MemoryQueues
from tests.simulation import checker
from tests.simulation.runs import simulate
from tests.simulation.world import World

_SETTLING = ("complete", "fail", "now")


def test_no_promise_is_broken_under_faults():
    totals = simulate(flows=2000, seed=1)
    rare = ("work_succeeded_late events", "comp_failed events", "Steps carried over", "letters read twice")
    rare += ("Steps carried over in children", "compensations of work in doubt", "second compensations")
    rare += ("409s while busy", "retries refused", "signals used in the end", "signals kept in the end")
    rare += ("events that fired a Trigger", "workers dead after a firing", "failures replayed")
    rare += ("late signals listed", "answers refused", "senders who may not answer")
    rare += ("follows resumed by a retry", "pages that make no sense", "async services that crash")
    rare += ("keys_taken events", "products sold out", "ill-typed outputs")
    rare += tuple(f"entries resolved by {action}" for action in ("undo", "undone", "stands"))
    rare += ("Feeds changed and kept", "failed folds resolved by fold", "failed folds resolved by stands")
    rare += ("entries given outputs", "entries given fresh_key")
    rare += ("503s of a router after the work", "redirects after the work", "mistyped URLs for refunds")
    rare += ("providers that answer a repeat with a plain 422", "500s that are stored")
    rare += ("refunds that were pending and then failed", "people who come back days later")
    rare += ("Flows deleted by retention",)
    rare += tuple(f"replans with Steps {how}" for how in ("changed", "added", "removed", "kept"))
    rare += ("replans refused", "replans with force", "new providers", "Steps renamed", "undo_waived events")
    rare += tuple(
        f"{work} settled by {how}" for work in ("invocations", "compensations") for how in _SETTLING
    )
    assert all(totals[name] for name in rare), "the run was too tame to show anything"


# The promises that break soonest in one kind of world, with its first seed and the gap to the next.
_ORDERS, _STOCK = (3, 5), (20, 20)
_WORLDS = {("stock",): _STOCK, ("an_undo_that", "no_key_takes", "a_fallback", "nothing_is_refunded"): _ORDERS}


def _last_in_queues(queues, keys):
    return {key: queues.flows[key][-1] for key in keys if key in queues.flows}


def _delete_first(reader):
    engine, table = reader._engine, reader._table
    rows = table.read(100, 1000, [])
    table.delete([row.id for row in rows])
    engine.triggers.deliver_rows(engine.catalog.current().triggers["rows"], rows)


def _causes_unless_triggered(change, causes=Change.causes):
    return () if change.flow.head.start.chain else causes(change)


@pytest.mark.parametrize(
    ("module", "rule", "broken", "promise"),
    [
        (doubt, "note", lambda *_, **__: None, "work_stands_as_the_flow_says"),
        (keeping, "of_item", lambda *_, **__: keeping.Keep.NOTHING, "nothing_stands_twice|a_retry_keeps"),
        (following, "outlasts_halt", lambda *_: False, "a_compensated_job_is_followed"),
        (outputs, "is_unfit", lambda *_: False, "no_step_completes_with_an_output_of_another_type"),
        (outputs, "check_gives_some", lambda *_: None, "outputs_are_what_the_services_answered"),
        (attempts, "_unless_about_something_else", lambda *given: given[-1], "outputs_are_what_the_services"),
        (answers, "HTTPStatus", SimpleNamespace(ACCEPTED=None), "work_stands_as_the_flow_says"),
        (after, "barred_by", lambda *_: None, "no_step_passes_a_gate_that_said_no"),
        (outputs, "unmet", lambda *_: None, "no_step_passes_a_gate_that_said_no"),
        (outputs, "unmet", lambda *_: None, "an_item_fails_its_require"),
        (pairing, "misfit", lambda *_: None, "each_signal_is_used_once"),
        (stale_reads, "is_stale", lambda *_: False, "stock_is_exact"),
        (exclusive, "is_queued", lambda head: False, "every_queued_flow_gets_its_turn"),
        (feed_changes, "with_home", lambda _, new, *__: new, "each_contribution_folds_once"),
        (FailedFolds, "list_in", lambda *_: None, "each_contribution_folds_once"),
        (unfolded, "entries", lambda _: [], "a_failed_fold_is_listed"),
        (deleting, "_retry_that_needs", lambda *_: None, "a_retry_"),
        (remains, "has_final_work", lambda *_: False, "nothing_is_refunded_that_was_delivered"),
        (attention, "list_doubt", lambda *_: None, "what_may_have_been_delivered"),
        (unfolded, "list_undone", lambda *_: None, "a_feed_that_counts_undone_work"),
        (keys, "is_forgotten", lambda *_: False, "no_key_takes_effect_twice"),
        (remains, "is_unaccounted", lambda *_: False, "a_fallback_does_not_repeat"),
        (keeping, "must_stand", lambda *_: False, "a_retry_does_not_repeat"),
        (Compensation, "change_key", lambda *_: None, "an_undo_that_is_asked_for_with_a_fresh_key"),
        (MemoryQueues, "firsts", _last_in_queues, "no_key_has_two_holders"),
        (Trigger, "effect_id", lambda *_: uuid4().hex, "each_event_fires_its_triggers_once"),
        (TriggerInput, "id_in_list", lambda *_: uuid4().hex, "a_failure_takes_effect_once"),
        (OutboxReader, "take_turn", _delete_first, "each_row_of_an_outbox"),
        (Change, "causes", _causes_unless_triggered, "a_triggered_flow_fires"),
        (late, "hear", lambda *_: None, "a_late_signal_is_listed"),
        (Signals, "_answer", lambda *_: None, "an_answer_goes_to_its_wait"),
        (signals, "check_may_answer", lambda *_: None, "only_its_assignee"),
        (pairing, "_is_for", lambda signal, wait: signal.token in (None, wait.token), "only_its_assignee"),
        (MemoryAudit, "add", lambda *_: None, "whoever_answers_is_named"),
    ],
)
def test_a_broken_rule_breaks_its_promise(monkeypatch, unmended, module, rule, broken, promise):
    monkeypatch.setattr(module, rule, broken)
    seed, every = next((each for names, each in _WORLDS.items() if promise.startswith(names)), (1, 1))
    with pytest.raises(AssertionError, match=promise):
        simulate(flows=10_000, seed=seed, only=promise, every=every)


@pytest.mark.parametrize("promise", ["a_flow_that_goes_as_intended", "orders_that_meet_no_trouble"])
def test_the_checker_objects_to_an_entry_that_has_no_cause(promise):
    entry, objections = {"step_id": "charge", "token": "t", "kind": "in_doubt"}, []
    for calm in islice((each for each in map(World, count(3, 5)) if each.is_calm), 4):  # worlds of orders
        calm.run()
        record = calm.record()
        assert list(checker.breaches(record, promise)) == []
        record["entries"] += [(calm.now, id, "attention_needed", entry) for id in record["states"]]
        objections += checker.breaches(record, promise)
    assert objections


def test_the_checker_objects_if_an_order_was_paid_and_skipped_and_nobody_is_told():
    def objections(seed):
        (world := World(seed)).run()
        record = world.record()
        for audit in record["audits"]:
            audit["states"] = {id: state | {"attention": []} for id, state in audit["states"].items()}
        return list(checker.breaches(record, "nothing_is_paid_for"))

    assert any(map(objections, range(3, 1000, 5)))


def test_a_seed_replays_the_same_history():
    first, second = World(7), World(7)
    first.run()
    second.run()
    assert first.observer.entries == second.observer.entries != []


def test_the_checker_needs_nothing_of_the_engine():
    """It is loaded in a process in which the engine can't be imported."""
    program = "import sys; sys.modules['argyll'] = None; import tests.simulation.checker"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parents[2])


def test_the_checker_takes_nothing_but_json():
    (world := World(7)).run()
    with pytest.raises(TypeError, match="not JSON serializable"):
        checker.breaches(world.record() | {"catalog": world.catalog})
