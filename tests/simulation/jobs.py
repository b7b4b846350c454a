"""Services that make the engine ask after their jobs."""

from contextlib import suppress

from argyll.model.calls.attempts import FailedAttempt, Response, Success
from tests.simulation.checker import scripts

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
        if isinstance(result, FailedAttempt) and result.error != "refused":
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
            return FailedAttempt("timed out", unanswered=True, in_doubt=world.random.random() < 0.5)
        if world.fault("follows refused", 0.1):
            return FailedAttempt("no", world.random.choice([402, 404, 409, 422, 429, 500, 503]))
        if world.fault("pages that make no sense", 0.06):
            return world.random.choice([{"busy": True}, {"next": "http://elsewhere.invalid/"}, {}])
        return self._page(token, int(page))

    def _page(self, token, number):
        pages, end = self._jobs[token]
        if number == pages:
            return end
        return {"next": f"/{token}/{number + 1}", "after": self._world.random.choice([0, 20, 3000])}


def gives_outputs(call, result):
    with suppress(scripts.Raised):
        if isinstance(result, Response):
            seen = {"status": result.status, "body": result.body, "state": call.follow and call.follow.state}
            return "outputs" in (scripts.run(call.http.response.text, seen) or {})
    return False
