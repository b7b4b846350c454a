"""The promises of a Connection, judged by what its service saw."""

from itertools import groupby

# Each of three workers counts to ten by itself and forgets that when it dies, and turns come ten at a time.
_LONGEST_RUN = 60


def a_connections_rate_is_never_passed(log):
    if rate := log["limits"].get("rate"):
        for first, last in zip(log["served"], log["served"][rate["limit"] :], strict=False):
            if last["began"] - first["began"] < rate["per"]:
                yield f"{rate['limit'] + 1} calls began from {first['began']} to {last['began']}"


def a_connections_cap_is_never_passed(log):
    for call in log["served"] if (cap := log["limits"].get("max_concurrency")) else ():
        if sum(other["began"] <= call["began"] < other["ended"] for other in log["served"]) > cap:
            yield f"more than {cap} calls were under way at {call['began']}"


def a_retry_after_holds_back_every_worker(log):
    """Unless a worker that froze or died may have taken the answer with it."""
    for refused in (each for each in log["served"] if each["retry_after"]):
        if not any(refused["began"] <= at <= refused["ended"] + 100 for at in log["outages"]):
            for call in log["served"]:
                if refused["ended"] + 1000 < call["began"] < refused["ended"] + refused["retry_after"]:
                    yield f"a call began at {call['began']}, after the 429 of {refused['ended']}"


def low_priority_is_never_starved(log):
    firsts = dict.fromkeys(each["flow_id"] for each in log["served"] if each["action"] == "invoke")
    runs = [(priority, len(list(run))) for priority, run in groupby(map(log["priorities"].get, firsts))]
    for priority, length in runs[:-1]:
        if priority == "high" and length > _LONGEST_RUN:
            yield f"{length} Flows in a row went ahead of one of low priority"


def all_work_of_a_connection_gets_its_turn(log):
    if left := [id for id, status in log["statuses"].items() if status == "active"]:
        yield f"{left[:3]} and {len(left[3:])} more were left"


PROMISES = [
    a_connections_rate_is_never_passed,
    a_connections_cap_is_never_passed,
    a_retry_after_holds_back_every_worker,
    low_priority_is_never_starved,
    all_work_of_a_connection_gets_its_turn,
]
