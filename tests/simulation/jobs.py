"""Services that make the engine ask after their jobs, and the promises about that."""

from contextlib import suppress

from argyll.model.calls.attempts import Failure, Response, Success
from argyll.model.definitions.scripts import ScriptError
from argyll.model.definitions.steps import Handling
from tests.simulation import scripts
from tests.simulation.promises import follows_began, is_given_other_values, retries_replace, sent_by, steps_of

_ORIGIN = "http://127.0.0.1"


class Jobs:
    """Stands before the services. The first request decides how a job ends, and its last page tells."""

    def __init__(self, world, services):
        self._world = world
        self._services = services
        self._jobs = {}  # by token: how many pages it has, and what the last says

    def serve(self, call):
        if not call.http.response:
            return self._services.serve(call)
        result = self._poll(call) if call.follow else self._begin(call)
        if isinstance(result, dict):
            return Response(_ORIGIN, 200, {}, result, Success(result))
        return Response(_ORIGIN, result.status, {}, None, result) if result.status else result

    def _begin(self, call):
        result = self._services.serve(call)
        if isinstance(result, Failure) and result.error != "refused":
            return result
        end = {"done": result.response} if isinstance(result, Success) else {"failed": True}
        self._jobs.setdefault(call.token, (self._world.random.choice([0, 1, 1, 2, 3, 6]), end))
        return self._page(call.token, 0)

    def _poll(self, call):
        world = self._world
        world.totals["follows"] += 1
        world.totals["follows resumed by a retry"] += call.follow.resumed
        _, token, page = call.follow.target.split("/")
        assert (token, call.follow.state) == (call.token, [*range(int(page))]), "a follow lost its state"
        if world.fault("follows unanswered", 0.05):
            return Failure("timed out", unanswered=True, in_doubt=world.random.random() < 0.5)
        if world.fault("follows refused", 0.1):
            return Failure("no", world.random.choice([402, 404, 409, 422, 429, 500, 503]))
        if world.fault("pages that make no sense", 0.06):
            return world.random.choice([{"busy": True}, {"next": "http://elsewhere.invalid/"}, {}])
        return self._page(token, int(page))

    def _page(self, token, number):
        pages, end = self._jobs[token]
        if number == pages:
            return end
        return {"next": f"/{token}/{number + 1}", "after": self._world.random.choice([0, 20, 3000])}


def gives_outputs(call, result):
    with suppress(ScriptError):
        if isinstance(result, Response):
            seen = {"status": result.status, "body": result.body, "state": call.follow and call.follow.state}
            return "outputs" in (scripts.run(call.http.response, seen) or {})
    return False


def a_first_request_is_never_repeated_once_a_follow_began(history):
    for run, step in steps_of(history):
        for token, began in follows_began(run, step).items():
            for later in _with_retries(run, step):
                for call in later.calls(step.id, "invoke"):
                    if call > began and call.data["token"] == token and not call.data["follow"]:
                        yield f"{later.id} {step.id} sent the first request of {token} again"


def _with_retries(run, step):
    """A retry that is given other values asks anew, unless the Step is compensated."""
    yield run
    for retry in run.retries:
        if step.handling is Handling.COMPENSATED or not is_given_other_values(run, retry, step.id):
            yield from _with_retries(retry, step)


def a_job_that_is_left_unfinished_is_in_doubt_and_keeps_its_token(history):
    ends = ("comp_succeeded", "attention_resolved")
    closed = {each.data["token"] for each in history.entries if each.type in ends} | history.told
    for run, step in steps_of(history):
        following = follows_began(run, step).keys() - closed
        for failure in run.all("work_failed", step.id):
            if (token := failure.data["token"]) not in following or failure.data["error"] == scripts.FAILED:
                continue
            if not run.items(step.id)[token].in_doubt:
                yield f"{run.id} {step.id} gave up the job of {token} with no doubt"
            call = next(each for each in run.calls(step.id, "invoke") if each.data["token"] == token)
            if retries_replace(run, step, token, sent_by(call)):
                yield f"a retry of {run.id} began the job of {token} again, under a new token"


def a_compensated_job_is_followed_until_it_is_abandoned(history):
    for run, step in steps_of(history):
        if step.handling is not Handling.COMPENSATED:
            continue
        began = follows_began(run, step)
        abandons = [tick for tick, flow_id in history.abandons if flow_id == run.id]
        for failure in run.all("work_failed", step.id):
            was_abandoned = any(
                tick <= failure.tick and f"{run.id}:".startswith(f"{id}:") for tick, id in history.abandons
            )
            if (
                failure.data["token"] in began
                and "because the" in failure.data["error"]
                and not was_abandoned
            ):
                yield f"{run.id} {step.id} stopped following a job that it may have to undo"
        for tick in abandons:
            if any(each.tick >= tick for each in run.all("work_started", step.id)):
                yield f"{run.id} {step.id} went on following after it was abandoned"


PROMISES = [
    a_first_request_is_never_repeated_once_a_follow_began,
    a_job_that_is_left_unfinished_is_in_doubt_and_keeps_its_token,
    a_compensated_job_is_followed_until_it_is_abandoned,
]
