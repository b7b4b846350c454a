"""The promises about jobs that the engine must ask after."""

from tests.simulation.checker.history import steps_of
from tests.simulation.checker.promises import follows_began, is_given_other_values, retries_replace, sent_by


def a_first_request_is_never_repeated_once_a_follow_began(history):
    for run, step in steps_of(history):
        for token, began in follows_began(run, step).items():
            for later in _with_retries(run, step):
                for call in later.calls(step.id, "invoke"):
                    if call > began and call.data["token"] == token and not call.data["follow"]:
                        yield f"{later.id} {step.id} sent the first request of {token} again"


def _with_retries(run, step):
    """A retry that is given other values asks anew, unless the Step is compensated.

    So does one whose pure Step has another provider.
    """
    yield run
    for retry in (each for each in run.retries if step.id in each.plan.steps):
        has_moved = step.http["invoke"]["endpoint"] != retry.versions(step.id)[0].http["invoke"]["endpoint"]
        if step.is_compensated or not (
            is_given_other_values(run, retry, step.id) or (has_moved and step.is_pure)
        ):
            yield from _with_retries(retry, step)


def a_job_that_is_left_unfinished_is_in_doubt_and_keeps_its_token(history):
    closed = history.tokens("comp_succeeded", resolved=("undone", "refused")) | history.told
    for run, step in steps_of(history):
        following = follows_began(run, step).keys() - closed
        for failure in run.all("work_failed", step.id):
            token = failure.data["token"]
            if token not in following or (failure.data["code"] == "refused" and token not in history.done):
                continue
            if not (step.is_pure or run.items(step.id)[token].get("in_doubt")):
                yield f"{run.id} {step.id} gave up the job of {token} with no doubt"
            call = next(each for each in run.calls(step.id, "invoke") if each.data["token"] == token)
            # Pure work has no doubt, so nothing is kept of its job once a retry asks for something else.
            only = list(_with_retries(run, step)) if step.is_pure else None
            if retries_replace(run, step, token, sent_by(call), only):
                yield f"a retry of {run.id} began the job of {token} again, under a new token"


def a_compensated_job_is_followed_until_it_is_abandoned(history):
    for run, step in steps_of(history):
        if not step.is_compensated:
            continue
        began = follows_began(run, step)
        abandons = history.record["abandons"]
        above = [tick for tick, id in abandons if f"{run.id}:".startswith(f"{id}:")]  # or of itself
        for failure in run.all("work_failed", step.id):
            was_stopped = failure.data["token"] in began and failure.data["code"] == "stopped"
            if was_stopped and not any(tick <= failure.tick for tick in above):
                yield f"{run.id} {step.id} stopped following a job that it may have to undo"
        for tick in (tick for tick, id in abandons if id == run.id):
            if any(each.tick >= tick for each in run.all("work_started", step.id)):
                yield f"{run.id} {step.id} went on following after it was abandoned"


PROMISES = [
    a_first_request_is_never_repeated_once_a_follow_began,
    a_job_that_is_left_unfinished_is_in_doubt_and_keeps_its_token,
    a_compensated_job_is_followed_until_it_is_abandoned,
]
