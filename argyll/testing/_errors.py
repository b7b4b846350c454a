"""What a Sandbox raises besides the client's errors, and how it says what a Flow waits for."""

from collections.abc import Callable, Iterator

from argyll.sdk import ArgyllError, Flow, StillActive

_MOST_SHOWN = 5


class NoStub(ArgyllError):
    """A call is due, and nothing can answer it. It is made once the Step has a stub."""


class Stuck(StillActive):
    """Moving the clock would never end the Flow. The text says what it waits for."""

    def __init__(self, flow_id: str, reason: str) -> None:
        super().__init__(flow_id)
        self.args = (flow_id, reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"flow {self.flow_id!r} can't go on: {self.reason}"


def waits_of(flow_id: str, state: Callable[[str], Flow]) -> str:
    waits = list(dict.fromkeys(_waits(state(flow_id), state)))
    more = [f"and {len(waits) - _MOST_SHOWN} more"] if len(waits) > _MOST_SHOWN else []
    return "; ".join(waits[:_MOST_SHOWN] + more) or "it waits for its parent"


def _waits(flow: Flow, state: Callable[[str], Flow]) -> Iterator[str]:
    """A Step that waits only for other Steps is left out, since their waits are the cause."""
    for step_id, execution in flow.executions.items():
        yield from (f"{step_id} waits for {wait.text}" for wait in execution.waiting_for if not wait.steps)
        for item in execution.work_items.values():
            if item.child_flow_id and item.waiting_for:
                yield from _waits(state(item.child_flow_id), state)
            else:
                cause = f" (last error: {item.error})" if item.error else ""
                yield from (f"{step_id} waits for {wait.text}{cause}" for wait in item.waiting_for)
