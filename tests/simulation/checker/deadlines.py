"""The promises about `warn_after`, `timeout` and `tenant`."""

from datetime import datetime
from math import inf


def time_of(run, limit):
    started = round(datetime.fromisoformat(run.state["created_at"]).timestamp() * 1000)
    return started + run.state.get(limit, inf)


def a_flow_times_out_at_its_timeout_and_never_before(history):
    """However late a worker comes, no invocation begins from then on, and there is no other outcome."""
    for run in history.flows.values():
        limit = time_of(history.flows[run.id.partition(":")[0]], "timeout")
        for outcome in run.all("flow_completed") + run.all("flow_failed"):
            has_timed_out = outcome.data.get("code") == "timed_out"
            if has_timed_out and outcome.now < limit:
                yield f"{run.id} timed out {limit - outcome.now} ms early"
            elif not (has_timed_out or run.parent) and outcome.now >= limit:
                yield f"{run.id} had another outcome {outcome.now - limit} ms after its timeout"
        for step_id in () if run.parent else run.plan.steps:
            if (start := run.first("step_started", step_id)) and start.now >= limit:
                yield f"{run.id} started {step_id} after its timeout"


def a_flow_is_overdue_once_if_it_outlasts_its_warn_after(history):
    for run in history.flows.values():
        limit, warnings = time_of(run, "warn_after"), run.all("flow_overdue")
        if len(warnings) != sum(end.now >= limit for end in run.all("flow_deactivated")):
            yield f"{run.id} was said to be overdue {len(warnings)} times"
        if any(each.now < limit for each in warnings) or "overdue" in run.state:
            yield f"{run.id} was overdue too early, or still is"


def a_retry_has_the_same_limits_and_a_family_has_one_tenant(history):
    for run in history.flows.values():
        earlier = run.parent[0] if run.parent else run.retry_of
        for name in ("tenant",) if run.parent else ("tenant", "warn_after", "timeout"):
            if earlier and run.state.get(name) != earlier.state.get(name):
                yield f"{run.id} has another {name} than {earlier.id}"


PROMISES = [
    a_flow_times_out_at_its_timeout_and_never_before,
    a_flow_is_overdue_once_if_it_outlasts_its_warn_after,
    a_retry_has_the_same_limits_and_a_family_has_one_tenant,
]
