"""Batches in a Sandbox, whose clock makes their rate and their leases exact."""

import random
from collections import Counter

import pytest

from argyll.engine import batches
from argyll.model.errors import Outage
from argyll.sdk import EngineError, Fail, Service, script_step, step, subflow, wait_for
from argyll.testing import Response, Sandbox


@step(output="paid", sensitive="card")
def charge(n: int, card: int = 0) -> int:
    return n


@charge.compensator
def refund(paid: int) -> None: ...


@step
def ship(paid: int) -> None:
    raise Fail("no van")


@pytest.fixture
def engine():
    return Sandbox(Service(charge, ship, wait_for("approved", "{n}", after="paid")))


def failed(engine, count):
    return [engine.run(ship, {"n": n}, id=f"failed-{n}", tags="night").id for n in range(count)]


def waiting(engine, count):
    return [engine.start("approved", {"n": n}, id=f"waiting-{n}", tags="night") for n in range(count)]


def not_refunded(engine, count):
    engine.stub(charge, undo=Response(403))
    return failed(engine, count)


def counts(batch):
    return batch.status, batch.matched, batch.done, batch.refused


def acted_on(engine, id):
    return [each.id for each in engine.flows(batch=id)][::-1]


def audited(engine, action):
    return engine.request("GET", f"/engine/audit?action={action}")["entries"][::-1]


def test_flows_are_retried_oldest_first_at_the_rate_and_the_outcomes_say_how_that_went(engine):
    ids = failed(engine, 5)
    engine.stub(ship, Fail("no van"), {})

    id = engine.batches.start("retry", failed_step=ship, rate=2)
    engine.advance(0.999)

    assert (counts(engine.batches.get(id)), acted_on(engine, id)) == (("running", 5, 2, 0), ids[:2])
    batch = engine.batches.wait(id)
    assert (counts(batch), (batch.ended_at - batch.created_at).total_seconds()) == (("finished", 5, 5, 0), 2)
    assert batch.outcomes.to_json() == {"completed": 4, "failed": 1, "active": 0}
    assert [each.answer for each in engine.batches.flows(id)] == [
        {"retried_by": engine.state(each).retried_by} for each in ids
    ]


def test_each_action_matches_only_the_flows_that_it_is_for(engine):
    retried, plain = failed(engine, 2)
    engine.stub(ship, {})
    engine.retry(retried, id="completed")
    cancelled, stuck, active = waiting(engine, 3)
    engine.cancel(cancelled)
    engine.stub(charge, undo=Response(403))
    engine.cancel(stuck)

    def matched(action, options=None, **filters):
        return [each.id for each in engine.batches.preview(action, options, tags="night", **filters).sample]

    assert matched("retry") == [plain]
    assert matched("retry", cancelled=True) == matched("retry", codes=["cancelled"]) == [stuck, cancelled]
    assert matched("cancel") == [active]
    assert matched("resolve", {"action": "undo"}) == [stuck]
    assert [matched("resolve", {"action": "undo", "step_id": each}) for each in (charge, ship)] == [
        [stuck],
        [],
    ]
    assert (len(matched("erase")), list(engine.batches.list())) == (6, [])


def test_a_flow_that_has_changed_since_the_list_was_fixed_is_refused_and_the_rest_go_on(engine):
    _, retried, erased, last = failed(engine, 4)
    id = engine.batches.start("retry", tags="night")
    by_hand = engine.retry(retried)
    engine.erase(erased)
    engine.advance(0.001)
    engine.run(ship, {"n": 9}, id=erased)

    batch = engine.batches.wait(id)

    assert counts(batch) == ("finished", 4, 2, 2)
    assert [(each.flow_id, each.error) for each in batch.refusals] == [
        (retried, f"flow {retried!r} has been retried as {by_hand!r}, which is failed"),
        (erased, f"flow {erased!r} has been deleted"),
    ]
    assert [bool(engine.state(each).retried_by) for each in (by_hand, erased, last)] == [False, False, True]


def test_a_stopped_batch_does_no_more(engine):
    ids = waiting(engine, 3)
    id = engine.batches.start("cancel", {"reason": "sold out"}, tags="night")
    for _ in range(2):
        engine.batches.stop(id)
    engine.advance(60)

    assert counts(engine.batches.wait(id)) == ("stopped", 3, 1, 0)
    assert [engine.state(each).error for each in ids] == ["cancelled: sold out", None, None]
    assert [each.status for each in engine.batches.flows(id)] == ["done", "pending", "pending"]
    assert [(each["target"], each["note"]) for each in audited(engine, "batch")] == [
        (f"batch/{id}", "cancel"),
        (f"batch/{id}", "stop"),
    ]


def test_the_outcomes_of_undos_follow_the_refunds(engine):
    not_refunded(engine, 3)
    engine.stub(charge, undo=[Response(403), Response(503), {}])

    id = engine.batches.start("resolve", {"action": "undo"}, tags="night", rate=1000)
    engine.advance(0.002)

    assert engine.batches.get(id).outcomes.to_json() == {"completed": 1, "failed": 1, "active": 1}
    assert engine.batches.wait(id).outcomes.to_json() == {"completed": 2, "failed": 1, "active": 0}


def test_a_replan_is_previewed_in_groups_and_then_made(engine):
    def define(*inputs):
        engine.apply(
            steps=[script_step("label", "{label: 1}", inputs=["approved", *inputs], outputs=["label"])]
        )

    engine.apply(steps=[wait_for("approved", "{n}", after="paid", outputs=["approved"])])
    define()
    ids = [engine.start("label", {"n": n} | ({"carrier": "post"} if n else {})) for n in range(3)]
    define("carrier")

    first, second = engine.batches.preview("replan", goals="label").groups

    assert (first.count, first.flow_ids, first.answer.changed) == (2, ids[:0:-1], ["label"])
    assert (second.flow_ids, "'carrier'" in second.refusal) == (ids[:1], True)
    with pytest.raises(EngineError, match="'lable' is not registered"):
        engine.batches.start("replan", {"force": "lable"}, goals="label")
    batch = engine.batches.wait(engine.batches.start("replan", goals="label"))
    assert (counts(batch), batch.refusals[0].error) == (("finished", 3, 2, 1), second.refusal)
    assert [each.answer for each in engine.batches.flows(batch.id)] == [None, *[first.answer.to_json()] * 2]
    rest = engine.batches.start("replan", {"inputs": {"carrier": "post"}}, id_prefix=ids[0])
    assert (engine.batches.wait(rest).done, len(audited(engine, "replan"))) == (1, 3)


def test_each_flow_is_acted_on_as_the_caller(engine):
    [flow_id] = waiting(engine, 1)
    id = engine.on_behalf_of("ann").batches.start("cancel", {"reason": "sold out"}, tags="night")

    [event] = [each for each in engine.events(flow_id) if each.type == "flow_failed"]
    [entry] = audited(engine, "cancel")
    assert (entry["target"], entry["note"]) == (f"flow/{flow_id}", "sold out")
    assert event.data["on_behalf_of"] == entry["on_behalf_of"] == engine.batches.get(id).on_behalf_of == "ann"


def test_the_same_id_starts_nothing_and_another_request_under_it_is_refused(engine):
    failed(engine, 2)

    def start(action="retry", **filters):
        options = {"inputs": {"card": 1}}
        return engine.batches.start(action, options, id="b", expect=2, tags="night", **filters)

    assert start() == start() == "b"
    with pytest.raises(EngineError, match="was started with another"):
        start("replan")
    engine.batches.wait("b")
    with pytest.raises(EngineError, match="was started with another"):
        start(id_prefix="f")
    assert (start(), len(list(engine.flows())), len(audited(engine, "batch"))) == ("b", 4, 1)


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"filter": {}}, 400, "filter: is empty"),
        ({"filter": {"tags": [], "id_prefix": "", "since": None}}, 400, "filter: is empty"),
        ({"filter": None}, 400, "filter: is required"),
        ({"filter": {"tags": ["night"], "limit": 1}}, 400, "filter.limit: unknown field"),
        ({"filter": {"statuses": ["active"]}}, 400, "can match nothing"),
        ({"expect": 0}, 409, "it is 0, but 1 match"),
        ({"expect": 2, "dry_run": True}, 409, "it is 2, but 1 match"),
        ({"action": "pause"}, 400, "action: must be one of"),
        ({"options": {"id": "a"}}, 400, "options.id: names one new Flow"),
        ({"options": {"input": {}}}, 400, "options.input: unknown field; did you mean inputs"),
        ({"action": "erase", "options": {"reason": "a"}}, 400, "options.reason: unknown field"),
        ({"action": "resolve"}, 400, "options.action: is required"),
        ({"action": "resolve", "options": {"action": "undo", "fresh_key": True}}, 400, "look each case up"),
        ({"action": "resolve", "options": {"action": "undo", "outputs": {}}}, 400, "look each case up"),
        *(({"rate": rate}, 400, "rate: must be") for rate in (0, -1, "5", True, 10**400)),
    ],
)
def test_a_batch_that_could_act_on_the_wrong_flows_is_refused(engine, body, status, cause):
    failed(engine, 1)
    with pytest.raises(EngineError, match=cause) as refusal:
        engine.request("POST", "/engine/batches", {"action": "retry", "filter": {"tags": ["night"]}} | body)
    assert (refusal.value.status, list(engine.batches.list())) == (status, [])


@pytest.mark.parametrize(("name", "empty"), [("tags", []), ("goals", ()), ("codes", []), ("id_prefix", "")])
def test_one_empty_filter_does_not_widen_a_batch_to_all_that_the_others_pass(engine, name, empty):
    waiting(engine, 1)
    with pytest.raises(EngineError, match=f"filter.{name}: is empty"):
        engine.batches.start("cancel", statuses="active", **{name: empty})


def test_too_many_flows_are_refused_and_not_cut_short(engine, monkeypatch):
    failed(engine, 3)
    monkeypatch.setattr(batches, "MOST_FLOWS", 2)
    with pytest.raises(EngineError, match="more than 2 Flows match"):
        engine.batches.start("retry", tags="night")


def test_lists_come_in_pages(engine, monkeypatch):
    ids = failed(engine, 3)
    monkeypatch.setattr(batches, "_PAGE", 2)
    started = [engine.batches.start("retry", tags=tag) for tag in ("night", "none", "other")]

    def in_pages(path, part):
        first = engine.request("GET", f"{path}?limit=2")
        last = engine.request("GET", f"{path}?limit=2&cursor={first['next_cursor']}")
        assert not last["has_more"]
        return first[part] + last[part]

    assert [each["id"] for each in in_pages("/engine/batches", "batches")] == started[::-1]
    assert [each["flow_id"] for each in in_pages(f"/engine/batches/{started[0]}/flows", "flows")] == ids
    assert counts(engine.batches.get(started[1])) == ("finished", 0, 0, 0)


def test_a_batch_shows_none_of_the_values_that_it_was_given(engine):
    failed(engine, 2)
    engine.batches.wait(engine.batches.start("retry", {"inputs": {"card": "4111-1111"}}, tags="night"))
    waiting(engine, 2)
    engine.batches.start("cancel", {"reason": "4111-1111", "abandon": True}, tags="night")

    shown = [engine.batches.get(each.id) for each in engine.batches.list()]

    assert [(each.options, each.refused) for each in shown] == [({"abandon": True}, 0), ({}, 2)]
    assert "4111" not in str(shown)


def test_a_line_of_retries_is_erased_newest_first_and_no_batch_keeps_its_tag(engine):
    failed(engine, 1)
    retry = engine.batches.start("retry", tags="night")
    assert engine.batches.get(retry).filter == {"tags": ["night"]}

    erased = engine.batches.wait(engine.batches.start("erase", tags="night"))
    engine.batches.start("cancel", tags="night")

    assert (counts(erased), list(engine.flows())) == (("finished", 2, 2, 0), [])
    assert audited(engine, "erase")[-1]["target"] == "flow/failed-0"
    assert [each.filter for each in engine.batches.list()] == [None] * 3


def test_retention_deletes_a_batch_once_it_has_ended(engine):
    waiting(engine, 2)
    engine.batches.start("cancel", tags="night", rate=0.001, id="slow")
    engine.batches.start("cancel", tags="none")
    engine.advance(61)

    engine._memory.retention.expire(60_000)

    assert [each.id for each in engine.batches.list()] == ["slow"]


@pytest.mark.parametrize(
    ("action", "options", "prepare", "event"),
    [
        ("retry", None, failed, "flow_retried"),
        ("cancel", None, waiting, "flow_failed"),
        ("resolve", {"action": "undo"}, not_refunded, "attention_resolved"),
        ("erase", None, failed, None),
    ],
)
@pytest.mark.parametrize("seed", range(5))
def test_each_flow_is_acted_on_once_and_counted_wherever_a_worker_dies(
    engine, monkeypatch, action, options, prepare, event, seed
):
    """Every retry and undo fails again at once, so a second one would be accepted."""
    ids, chance, store = prepare(engine, 8), random.Random(seed), engine._memory.store
    save, take_turn, deaths = store.batches.save, engine._memory.batches.take_turn, Counter()

    def dying_save(batch, flow=None):
        moment = chance.choice(["before", "after", None]) if engine._worker.is_busy else None
        is_saved = moment != "before" and save(batch, flow)
        if moment:
            deaths[moment] += 1
            raise Outage
        return is_saved

    def turn_of_any_worker(id):
        try:
            take_turn(id)
        except Outage:
            if seed % 2 and deaths.total() > 6:
                monkeypatch.undo()
                engine._memory.batches.stop(id)

    monkeypatch.setattr(store.batches, "save", dying_save)
    monkeypatch.setattr(engine._memory.batches, "take_turn", turn_of_any_worker)

    batch = engine.batches.wait(engine.batches.start(action, options, tags="night"))

    done = {each.flow_id for each in engine.batches.flows(batch.id) if each.status == "done"}
    assert (batch.done, batch.refused, len(done) == 8) == (len(done), 0, batch.status == "finished")
    assert deaths and (seed % 2 or batch.status == "finished")
    assert sorted(each["target"] for each in audited(engine, action)) == sorted(f"flow/{id}" for id in done)
    for id in ids if event else ():
        assert sum(each.type == event for each in engine.events(id)) == (id in done)
    assert len(list(engine.flows())) == 8 + {"retry": 1, "erase": -1}.get(action, 0) * len(done)


@pytest.mark.parametrize("has_acted", [False, True])
@pytest.mark.parametrize(("action", "prepare"), [("retry", failed), ("cancel", waiting), ("erase", failed)])
def test_a_worker_that_freezes_past_its_lease_adds_nothing_when_it_wakes(
    engine, monkeypatch, action, prepare, has_acted
):
    ids, worker = prepare(engine, 2), engine._memory.batches
    act = worker._act

    def frozen(*arguments):
        monkeypatch.undo()
        answer = has_acted and act(*arguments)
        engine._memory.store.clock += batches.LEASE_MS
        worker.take_turn("b")  # another worker's
        return answer if has_acted else act(*arguments)

    monkeypatch.setattr(worker, "_act", frozen)

    batch = engine.batches.wait(engine.batches.start(action, tags="night", id="b"))

    assert counts(batch) == ("finished", 2, 2, 0)
    assert sorted(each["target"] for each in audited(engine, action)) == [f"flow/{id}" for id in ids]
    assert len(list(engine.flows())) == {"retry": 4, "cancel": 2, "erase": 0}[action]


@pytest.mark.parametrize("goal", ["approved", "outer"])
def test_a_replan_that_adds_a_sensitive_input_counts_as_done_if_two_workers_make_it(
    engine, monkeypatch, goal
):
    engine.apply(steps=[subflow("outer", "approved", inputs=["n"])])
    engine.start(goal, {"n": 1}, tags="night")
    worker = engine._memory.batches
    act = worker._act

    def beside_a_slow_worker(*arguments):
        monkeypatch.undo()
        act(*arguments)
        return act(*arguments)

    monkeypatch.setattr(worker, "_act", beside_a_slow_worker)

    batch = engine.batches.wait(engine.batches.start("replan", {"inputs": {"card": 7}}, tags="night"))

    assert (counts(batch), len(audited(engine, "replan"))) == (("finished", 1, 1, 0), 1)


@pytest.mark.parametrize("goal", ["ship", "outer"])
@pytest.mark.parametrize("has_acted", [False, True])
def test_an_undo_that_has_failed_again_is_not_asked_for_twice_after_a_takeover(
    engine, monkeypatch, goal, has_acted
):
    engine.apply(steps=[subflow("outer", ship, inputs=["n"])])
    engine.stub(charge, undo=Response(403))
    flow_id, worker = engine.run(goal, {"n": 1}, tags="night").id, engine._memory.batches
    (entry,) = engine.state(flow_id).attention
    act, turns = worker._act, []
    monkeypatch.setattr(worker, "_act", lambda *arguments: turns.append(arguments) or act(*arguments))
    if has_acted:  # the worker dies before it can say so
        monkeypatch.setattr(worker, "_record", lambda batch, *_: monkeypatch.undo() or batch)

    batch = engine.batches.wait(engine.batches.start("resolve", {"action": "undo"}, tags="night"))
    act(*turns[0])  # a worker that was frozen
    engine.advance(1)

    asked = [each for each in engine.events(entry.flow_id) if each.type == "attention_resolved"]
    assert (counts(batch), len(asked)) == (("finished", 1, 1, 0), 1)


def test_a_resolve_that_died_between_a_root_and_its_children_is_finished(engine, monkeypatch):
    engine.apply(steps=[subflow(id, charge, inputs=["n"]) for id in "ab"])
    engine.stub(charge, Response(504))
    flow_id = engine.run(["a", "b"], {"n": 1}, tags="night").id
    assert len({entry.flow_id for entry in engine.state(flow_id).attention}) > 1
    transitions = engine._memory.transitions
    apply = transitions.apply

    def dying(*arguments):
        monkeypatch.undo()
        apply(*arguments)
        raise Outage

    monkeypatch.setattr(transitions, "apply", dying)
    with pytest.raises(Outage):
        engine.batches.start("resolve", {"action": "undone"}, tags="night", id="b")

    assert (counts(engine.batches.wait("b")), engine.state(flow_id).attention) == (("finished", 1, 1, 0), [])


def test_a_worker_that_remembers_a_batch_follows_what_others_have_made_of_it(engine):
    ids, worker, store = failed(engine, 5), engine._memory.batches, engine._memory.store
    engine.batches.start("retry", tags="night", id="b")
    kept = batches.Remembered()

    def turn(kept=None):
        store.clock += 100
        worker.take_turn("b", kept)
        return store.batches.find("b").done

    assert [turn(kept), turn(), turn(kept), turn(kept)] == [2, 3, 3, 4]
    worker.stop("b")
    assert (turn(kept), turn(kept), acted_on(engine, "b")) == (4, 4, ids[:4])
