from argyll.model.flows.due import RELEASED_MS, DueKey, DueTime, Leased
from argyll.model.flows.holds import Hold, HoldKind
from argyll.model.waiting.priority import Rank
from argyll.store.interface.runners import LISTENING_GAP_MS, Heartbeat, Seen
from tests.store.writer import HOUR, NOW

A, B = (Hold(HoldKind.RUNNER, id) for id in "ab")


def owe(writer, **rows):
    writer.commit("f", owed={DueKey.work(token): row for token, row in rows.items()})


def held(hold, age, rank=Rank.NORMAL, not_to=None):
    return DueTime(NOW - age, True, hold, rank, step_id=hold.step_id, not_to=not_to)


def leased(number, should_stop=False):
    return DueTime(NOW + HOUR, False, lease=Leased(number, NOW + 1000, should_stop))


def tokens(hints):
    return {hint.key.subject for hint in hints}


def test_queues_take_turns_and_what_was_offered_is_passed_over_for_a_while(writer, store):
    owe(writer, a1=held(A, 9), a2=held(A, 8), a0=held(A, 1, Rank.HIGH), b1=held(B, 1))
    hints, more = store.runners.offer({A: 9, B: 9}, 2, ["r"])
    assert (tokens(hints), more) == ({"a0", "b1"}, {A})
    assert store.runners.offer({A: 9, B: 9}, 0, ["r"]) == ([], {A})
    hints, more = store.runners.offer({A: 9, B: 9}, 9, ["r"])
    assert (tokens(hints), more) == ({"a1", "a2"}, set())
    writer.wait(RELEASED_MS)
    assert len(store.runners.offer({A: 9, B: 9}, 9, ["r"]).hints) == 4


def test_a_compensation_is_offered_from_a_queue_with_no_room(writer, store):
    owe(writer, work=held(A, 9), undo=held(A, 1, Rank.COMPENSATION))
    hints, more = store.runners.offer({A: 0}, 9, ["r"])
    assert (tokens(hints), more) == ({"undo"}, {A})


def test_released_work_holds_up_nothing_behind_it(writer, store):
    owe(writer, old=held(A, 9, not_to={"r": NOW + 1}), new=held(A, 1))
    assert tokens(store.runners.offer({A: 1}, 1, ["r"]).hints) == {"new"}
    assert tokens(store.runners.offer({A: 1}, 1, ["r", "other"]).hints) == {"old"}
    writer.wait(RELEASED_MS)
    assert tokens(store.runners.offer({A: 1}, 1, ["r"]).hints) == {"old"}


def test_a_lease_falls_silent_unless_some_request_has_held_it(writer, store):
    owe(writer, one=leased(1), two=leased(2), three=leased(2**60 - 1, should_stop=True))
    beats = [Heartbeat((1, 2), NOW + 2000), Heartbeat((1,), NOW + 3000)]
    assert store.runners.hear([], beats, [1, 2**60 - 1, 4]) == {2**60 - 1, 4}
    store.runners.hear([], [Heartbeat((1,), NOW + 1)], [])  # an older request, which was overtaken
    assert store.runners.silent(9) == []
    writer.wait(2000)
    assert tokens(store.runners.silent(9)) == {"two", "three"}
    assert (store.runners.is_heard(1), store.runners.is_heard(2)) == (True, False)
    owe(writer, two=held(A, 0), three=None)
    assert (store.runners.silent(9), store.runners.hear([], [], [2])) == ([], {2})


def test_a_runner_is_live_for_as_long_as_any_of_its_requests_says(writer, store):
    store.runners.hear([Seen("r", ("a",), 0, NOW, NOW + 5000), Seen("q", None, 0, NOW, NOW + 1)], [], [])
    writer.wait(1)
    store.runners.hear([Seen("r", None, 2, NOW + 1, NOW + 2)], [], [])
    assert store.runners.live() == [Seen("r", ("a",), 2, NOW + 1, NOW + 5000)]


def test_web_has_listened_since_its_last_outage(writer, store):
    assert store.runners.listening() is None
    for gap, since in [
        (0, NOW),
        (LISTENING_GAP_MS, NOW),
        (LISTENING_GAP_MS + 1, NOW + 2 * LISTENING_GAP_MS + 1),
    ]:
        writer.wait(gap)
        store.runners.note_listening()
        assert store.runners.listening() == (since, store.now())
