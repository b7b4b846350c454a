"""Services that make the engine ask after their jobs."""

from contextlib import suppress

from argyll.model.calls.attempts import Action, Response
from tests.simulation.checker import scripts
from tests.simulation.network import Network, Reply, Silence, page, problem


class Jobs:
    """Stands before the services. The first request decides how a job ends, and its last page tells."""

    def __init__(self, world, services):
        self._world = world
        self._services = services
        self._network = Network(world.policy.limits)
        self._jobs = {}  # by token: how many pages it has, and what the last says

    def serve(self, call):
        """Returns what the engine makes of the reply."""
        if call.action is Action.INVOKE and call.http.response:
            reply = self._poll(call) if call.follow else self._begin(call)
        else:
            reply = self._services.serve(call)
        return self._network.result_of(call, reply)

    def _begin(self, call):
        match reply := self._services.serve(call):
            case Reply(200, dict(outputs)):
                end = {"done": outputs}
            case Reply(_, {"detail": "refused"}):
                end = {"failed": True}
            case _:
                return reply
        self._jobs.setdefault(call.token, (self._world.random.choice([0, 1, 1, 2, 3, 6]), end))
        return self._page(call.token, 0)

    def _poll(self, call):
        world = self._world
        world.totals["follows"] += 1
        world.totals["follows resumed by a retry"] += call.follow.resumed
        _, token, number = call.follow.target.split("/")
        assert (token, call.follow.state) == (call.token, [*range(int(number))]), "a follow lost its state"
        if world.fault("follows unanswered", 0.05):
            return Silence(sent=world.random.random() < 0.5)
        if world.fault("follows refused", 0.1):
            status = world.random.choice([402, 404, 409, 422, 429, 500, 503])
            return world.random.choice([page, problem])(status, "no")
        if world.fault("pages that make no sense", 0.06):
            return Reply(
                200, world.random.choice([{"busy": True}, {"next": "http://elsewhere.invalid/"}, {}])
            )
        return self._page(token, int(number))

    def _page(self, token, number):
        pages, end = self._jobs[token]
        if number == pages:
            return Reply(200, end)
        return Reply(
            200, {"next": f"/{token}/{number + 1}", "after": self._world.random.choice([0, 20, 3000])}
        )


def gives_outputs(call, result):
    with suppress(scripts.Raised):
        if isinstance(result, Response):
            seen = {"status": result.status, "body": result.body, "state": call.follow and call.follow.state}
            return "outputs" in (scripts.run(call.http.response.text, seen) or {})
    return False
