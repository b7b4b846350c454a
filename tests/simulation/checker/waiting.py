"""The promises about timers and signals."""

from collections import Counter, defaultdict
from datetime import datetime

from tests.simulation.checker.history import steps_of

_ANYHOW = ("complete", "fail", "now")


def _waits(history, by_hand=("now",)):
    """Each item of a wait Step that began, with its Run, its Step as it last was, its start and its end.

    Of those that a person settled, it has only those for which the action is in `by_hand`.
    """
    for run, step in steps_of(history):
        if step.wait:
            ends = {
                each.data["token"]: each
                for end in ("succeeded", "failed")
                for each in run.all(f"work_{end}", step.id)
            }
            settled = run.all("work_settled", step.id)
            left_out = {each.data["token"] for each in settled if each.data["action"] not in by_hand}
            for start in run.all("work_started", step.id):
                if start.data["token"] not in left_out:
                    end = ends[start.data["token"]]
                    yield run, run.at(end.tick).plan.steps[step.id], start, end


def _signal_in(end):
    """Senders put a signal's id in all that it says."""
    if end.type == "work_failed":
        return end.data["error"].split()[1] if end.data["code"] == "refused" else None
    given = [value for value in end.data["outputs"].values() if value != -1]
    return str(given[0]) if given else None


def _ran_out(step, end):
    if end.type == "work_failed":
        return end.data["code"] == "expired"
    return not step.wait.get("signal") or _signal_in(end) is None


def _key(run, step):
    while not step.wait.get("key") and (run.parent or run.retry_of):
        run = run.parent[0] if run.parent else run.retry_of
    return step.wait.get("key") or run.id


def no_timer_is_early(history):
    for run, step, start, end in _waits(history, by_hand=()):
        if _ran_out(step, end) and end.now < start.now + step.wait["for"]:
            yield f"{run.id} {step.id} stopped waiting after {end.now - start.now} ms"


def each_signal_is_used_once_or_not_at_all(history):
    users = defaultdict(list)
    for run, step, _, end in _waits(history):
        if step.wait.get("signal") and (signal_id := _signal_in(end)):
            users[signal_id].append((run.id, step.id, _key(run, step)))
    for signal_id, (values, signal) in history.record["signals"].items():
        status = signal["status"] if signal else "withdrawn"
        said = [(signal["flow_id"], signal["step_id"], signal["key"])] if status == "used" else []
        if (got := users.pop(signal_id, [])) != said:
            yield f"signal {signal_id} is {status}, and went to {got}"
        if said and _is_misfit(values):
            yield f"signal {signal_id} was used though it does not fit"
    if users:
        yield f"items got signals that were never accepted: {dict(users)}"


def a_signal_that_came_in_time_wins_over_the_timeout(history):
    """One that an older wait was still in line for is no loss: it stays for whoever comes next."""
    waits = [
        (_key(run, step), start, end)
        for run, step, start, end in _waits(history, by_hand=_ANYHOW)
        if step.wait.get("signal")
    ]
    for run, step, start, end in _waits(history, by_hand=()):
        if not (step.wait.get("signal") and _ran_out(step, end)):
            continue
        if step.wait.get("assignee"):  # it takes only answers, of which none is kept
            continue
        key = _key(run, step)
        if any(other == key and began < start and ended > end for other, began, ended in waits):
            continue
        for values, signal in history.record["signals"].values():
            if not signal or signal["status"] == "used" or signal["key"] != key:
                continue
            came, expired = _ms(signal["accepted_at"]), _ms(signal["expires_at"])
            if came < start.now + step.wait["for"] and expired > start.now and not _is_misfit(values):
                yield f"{run.id} {step.id} timed out though signal {signal['id']} was there"


def nothing_follows_from_a_wait_that_was_stopped(history):
    """Only a Flow that has itself given a goal set up goes on to another."""
    for run, step, _, end in _waits(history):
        # If another of the Step's items has failed it, the Step has that item's code.
        failure = end.data.get("code") == "stopped" and run.first("step_failed", step.id)
        was_stopped = failure and failure.data["code"] == "stopped"
        if was_stopped and any(run.serves(step.id, goals) for goals in run.live_goals(end.tick)):
            for step_id in run.plan.steps:
                if (start := run.first("step_started", step_id)) and start.tick > end.tick:
                    yield f"{run.id} started {step_id} after a wait was stopped"


def an_answer_goes_to_its_wait_or_is_refused_and_not_kept(history):
    users = {
        _signal_in(end): end.data["token"] for _, step, _, end in _waits(history) if step.wait.get("signal")
    }
    for id, (token, is_accepted) in history.record["answers"].items():
        _, signal = history.record["signals"][id]
        if (users.get(id), bool(signal)) != ((token, True) if is_accepted else (None, False)):
            yield f"answer {id} for {token} went to {users.get(id)}, and is {signal}; accepted: {is_accepted}"


def _settled_by_signals(history):
    for run, step, _, end in _waits(history):
        if step.wait.get("signal") and (sender := history.record["senders"].get(_signal_in(end))):
            yield run, step, end, sender


def only_its_assignee_or_an_admin_answers_a_wait(history):
    for run, step, end, (name, role, groups, token) in _settled_by_signals(history):
        if assignee := step.wait.get("assignee"):
            may = token == end.data["token"] and (role == "admin" or assignee in (name, *groups))
        else:
            may = role != "approver"
        if not may:
            yield f"{run.id} {step.id} is for {assignee}, and took a signal of {name} with the token {token}"


def whoever_answers_is_named_by_the_event_and_once_in_the_audit_log(history):
    expected = Counter()
    for run, step, end, (name, _, _, token) in _settled_by_signals(history):
        if end.data.get("actor") != name:
            yield f"{run.id} {step.id} took a signal of {name}, and names {end.data.get('actor')}"
        expected[name, f"flow/{run.id.partition(':')[0]}"] += bool(token)
    if +expected != (logged := Counter(map(tuple, history.record["answered"]))):
        yield f"the answers {+expected} were logged as {logged}"


def a_late_signal_is_listed_until_it_is_used_withdrawn_or_dismissed(history):
    """Of waits that were open as it came, or that opened at the same moment, any may be the one listed."""
    waits, listed = defaultdict(list), {}
    for run, step, start, end in _waits(history, by_hand=_ANYHOW):
        if step.wait.get("signal"):
            has_failed = end.data["token"] in (each.data["token"] for each in run.failures(step.id))
            is_lost = has_failed and run.state["status"] == "failed"
            waits[_key(run, step)].append((start.now, end.now, end.data["token"] if is_lost else None))
        for entry in run.state.get("attention", ()):
            if entry["kind"] == "late_signal" and entry["token"] == end.data["token"]:
                listed[entry["token"]] = _key(run, step)
    left = [each for _, each in history.record["signals"].values() if each and each["status"] != "used"]
    seen_to = listed.keys() | history.tokens(resolved=["stands"])
    for signal in left:
        came = _ms(signal["accepted_at"])
        earlier = [each for each in waits[signal["key"]] if each[0] <= came]
        latest = max((began for began, _, _ in earlier if began < came), default=0)
        tokens = [token for began, ended, token in earlier if began >= latest or ended >= came]
        if latest and all(tokens) and seen_to.isdisjoint(tokens):
            yield f"signal {signal['id']} came too late for {tokens}, and nobody was told"
    for token, key in listed.items():
        is_lost = any(token == each for _, _, each in waits[key])
        if not (is_lost and any(signal["key"] == key for signal in left)):
            yield f"{token} is listed for a late signal, and has none"


def _is_misfit(values):
    return any(isinstance(value, str) for value in values.values())


def _ms(instant):
    return round(1000 * datetime.fromisoformat(instant).timestamp())


PROMISES = [
    no_timer_is_early,
    nothing_follows_from_a_wait_that_was_stopped,
    each_signal_is_used_once_or_not_at_all,
    a_signal_that_came_in_time_wins_over_the_timeout,
    an_answer_goes_to_its_wait_or_is_refused_and_not_kept,
    only_its_assignee_or_an_admin_answers_a_wait,
    whoever_answers_is_named_by_the_event_and_once_in_the_audit_log,
    a_late_signal_is_listed_until_it_is_used_withdrawn_or_dismissed,
]
