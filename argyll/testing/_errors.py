"""What a Sandbox raises besides the client's errors."""

from argyll.sdk import ArgyllError, StillActive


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
