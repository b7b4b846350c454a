"""Promises about runners and heartbeats. They read the log of a `RunnersWorld`."""

from collections import Counter, defaultdict

_STARTS = ("work_started", "comp_started")
_ENDS = ("work_succeeded", "work_failed", "work_not_completed")
_ENDS += ("comp_succeeded", "comp_failed", "comp_retry_scheduled")
_NOT_OFFERED_MS = 30_000


def _items(seen):
    for state in seen["states"].values():
        for step_id, execution in state["executions"].items():
            yield from ((state, step_id, token, item) for token, item in execution["work_items"].items())


def _answers(seen):
    """Each with its place in the log, and its request."""
    log = seen["log"]
    return ((n, each, log[each["request"]]) for n, each in enumerate(log) if each["type"] == "answered")


def _leases(seen):
    """Each lease's work, with the places in the log between which its attempt was under way."""
    log, marks, leases = seen["log"], defaultdict(list), {}
    for place, entry in enumerate(log):
        if entry["type"] in _STARTS + _ENDS:
            marks[entry["token"]].append(place)
    for place, answer, _ in _answers(seen):
        for work in answer["work"]:
            began = max(n for n in marks[work["token"]] if n < place and log[n]["type"] in _STARTS)
            ended = next((n for n in marks[work["token"]] if n > began), len(log))
            leases[work["lease"]] = work | {"runner": answer["runner"], "began": began, "ended": ended}
    return leases


def _reports(seen, kind):
    """Those that were answered, each with the place of its request and that of the answer."""
    for place, answer, request in _answers(seen):
        yield from ((answer["request"], place, each) for each in request["reports"] if kind in each)


def every_flow_deactivates(seen):
    for id, state in seen["states"].items():
        if "deactivated_at" not in state:
            yield f"{id} never deactivated"
        elif seen["is_calm"] and any(item["retry_count"] for flow, *_, item in _items(seen) if flow is state):
            yield f"{id} needed a retry, though nothing went wrong"


def work_stands_as_the_flow_says(seen):
    for state, step_id, token, _ in _items(seen):
        stands, listed = token in seen["standing"], [each["token"] for each in state.get("attention", ())]
        if state["status"] == "completed" and step_id != "encode" and not stands:
            yield f"{state['id']} completed, but the work of {step_id} does not stand"
        if (
            state["status"] == "failed"
            and step_id in ("reserve", "charge")
            and stands
            and token not in listed
        ):
            yield f"{state['id']} failed, and the work of {step_id} stands unlisted"


def nothing_counts_twice(seen):
    handed = Counter(work["lease"] for _, answer, _ in _answers(seen) for work in answer["work"])
    counted = Counter(each["token"] for each in seen["log"] if each["type"].startswith("work_succeeded"))
    yield from (f"{name} came {times} times" for name, times in (handed + counted).items() if times > 1)


def no_runner_gets_more_than_its_room(seen):
    for _, answer, request in _answers(seen):
        if len(answer["work"]) > request["room"]:
            yield f"{answer['runner']} got {len(answer['work'])} with room for {request['room']}"


def a_lease_that_is_heard_is_not_lost(seen):
    log, leases = seen["log"], _leases(seen)
    for place, answer, request in _answers(seen):
        for held in (leases[each] for each in request["holding"]):
            end = log[held["ended"]] if place < held["ended"] < len(log) else {}
            if "no heartbeat" in end.get("error", "") and end["at"] < request["at"] + seen["heartbeat"]:
                yield f"{answer['runner']} lost {held['token']} {end['at'] - request['at']} ms after a beat"


def _beats(seen):
    """Each with its place in the log, and whether its attempt was under way."""
    under_way = {}
    for place, entry in enumerate(seen["log"]):
        if entry["type"] == "called":
            under_way[entry["token"]] = entry["attempt"]
        elif entry["type"] in _ENDS:
            under_way.pop(entry["token"], None)
        elif entry["type"] == "beat":
            yield place, entry, under_way.get(entry["token"]) == entry["attempt"]


def a_service_that_beats_is_not_called_again(seen):
    counted, safe_until = {place for place, _, counts in _beats(seen) if counts}, {}
    for place, entry in enumerate(seen["log"]):
        if place in counted:
            safe_until[entry["token"]] = entry["at"] + max(entry["within"], seen["heartbeat"])
        elif entry["type"] == "work_not_completed" and entry["at"] < safe_until.get(entry["token"], 0):
            yield f"the attempt of {entry['token']} ended {safe_until[entry['token']] - entry['at']} ms early"


def an_outage_costs_a_service_one_attempt_at_most(seen):
    began, ended = seen["outage"]
    lost = Counter(
        each["token"]
        for each in seen["log"]
        if each["type"] == "work_not_completed" and each["step_id"] == "encode"
        if began <= each["at"] < ended + seen["heartbeat"]
    )
    yield from (f"{token} lost {times} attempts" for token, times in lost.items() if times > 1)


def a_release_spends_nothing_and_goes_to_another(seen):
    log, leases = seen["log"], _leases(seen)
    for asked, answered, report in _reports(seen, "release"):
        released = leases[report["lease"]]
        if released["ended"] < answered and log[released["ended"]]["type"] in _ENDS:
            continue  # it came too late
        if released["ended"] < asked:
            continue  # a repeat
        after = next((each for each in leases.values() if each["began"] == released["ended"]), None)
        if after and after["action"] == released["action"]:
            is_soon = log[after["began"]]["at"] < log[released["began"]]["at"] + _NOT_OFFERED_MS
            if after["attempt"] != released["attempt"] or (after["runner"] == released["runner"] and is_soon):
                yield f"{released['runner']} released {released['token']}, and then came {after}"


def the_next_attempt_has_the_last_progress(seen):
    leases, said = _leases(seen), defaultdict(list)
    for _, answered, report in _reports(seen, "progress"):
        if answered < (lease := leases[report["lease"]])["ended"]:
            said[lease["token"], lease["action"]].append((answered, report["progress"]))
    for place, entry, counts in _beats(seen):
        if counts:
            said[entry["token"], "invoke"].append((place, entry["progress"]))
    calls = [
        each | {"began": n, "action": "invoke"}
        for n, each in enumerate(seen["log"])
        if each["type"] == "called"
    ]
    for work in (*leases.values(), *calls):
        earlier = [value for place, value in said[work["token"], work["action"]] if place < work["began"]]
        if earlier and (work["progress"] or 0) < max(earlier):  # later values are larger
            yield f"{work['token']} was given {work['progress']} after {max(earlier)}"


def stop_is_said_exactly_when_it_should_be(seen):
    log, leases = seen["log"], _leases(seen)
    failed_at = {each["flow_id"]: n for n, each in enumerate(log) if each["type"] == "flow_failed"}
    for place, answer, request in _answers(seen):
        for lease in request["holding"]:
            work = leases[lease]
            failed = failed_at.get(work["flow_id"], len(log)) if work["action"] == "invoke" else len(log)
            since = min(work["ended"], failed)
            if (since > place) if lease in answer["stop"] else (since < answer["request"]):
                yield f"{answer['runner']} was told {answer['stop']} about {work}"
    for place, beat, counts in _beats(seen):
        has_failed = failed_at.get(beat["flow_id"], len(log)) < place
        if (beat["stop"], beat["ended"]) != (not counts or has_failed, not counts):
            yield f"the service was told the wrong thing: {beat}"


def the_cap_is_never_passed(seen):
    cap, log = seen["steps"]["reserve"]["work_config"].get("max_concurrency"), seen["log"]
    capped = {token for _, step_id, token, _ in _items(seen) if step_id == "reserve"}
    released = {each["lease"] for entry in log for each in entry.get("reports", ()) if "release" in each}
    spans = [
        (each["began"], each["ended"])
        for lease, each in _leases(seen).items()
        if each["token"] in capped and each["action"] == "invoke" and lease not in released
    ]
    for began, _ in spans if cap else ():
        # A commit logs its ends and its starts in the order of its rules, so an end at that time counts.
        at_once = sum(a <= began < b < len(log) and log[b]["at"] > log[began]["at"] for a, b in spans)
        if at_once > cap:
            yield f"{at_once} attempts were under way under a cap of {cap}"


PROMISES = [
    every_flow_deactivates,
    work_stands_as_the_flow_says,
    nothing_counts_twice,
    no_runner_gets_more_than_its_room,
    a_lease_that_is_heard_is_not_lost,
    a_service_that_beats_is_not_called_again,
    an_outage_costs_a_service_one_attempt_at_most,
    a_release_spends_nothing_and_goes_to_another,
    the_next_attempt_has_the_last_progress,
    stop_is_said_exactly_when_it_should_be,
    the_cap_is_never_passed,
]
