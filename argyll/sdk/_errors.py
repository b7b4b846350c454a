"""What the SDK raises."""


class ArgyllError(Exception):
    """Any failure of the client. Its text is written for a person."""


class EngineError(ArgyllError):
    """The engine refused a request. `message` is in its own words, and `status` is the HTTP status."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message, status)
        self.message = message
        self.status = status

    def __str__(self) -> str:
        return self.message


class Unreachable(ArgyllError):
    """The engine gave no answer, or said that it can't serve. A write may or may not have happened."""

    flow_id: str | None = None
    """After a start or a retry, the id under which it is safe to ask again."""

    signal_id: str | None = None
    """After a signal, the id under which it is safe to send it again."""


class NotAllStarted(ArgyllError):
    """Some of many starts were refused, or got no answer. All the others have started.

    `flow_ids` has the id of every start, in order. `errors` has what `start` would have raised, by place.
    """

    def __init__(self, flow_ids: list[str], errors: dict[int, ArgyllError]) -> None:
        super().__init__(flow_ids, errors)
        self.flow_ids = flow_ids
        self.errors = errors

    def __str__(self) -> str:
        place, error = next(iter(self.errors.items()))
        return (
            f"{len(self.errors)} of {len(self.flow_ids)} starts failed; the first, at index {place}: {error}"
        )


class StillActive(ArgyllError, TimeoutError):
    """A wait ran out of time. The Flow carries on."""

    def __init__(self, flow_id: str) -> None:
        super().__init__(flow_id)
        self.flow_id = flow_id

    def __str__(self) -> str:
        return f"flow {self.flow_id!r} is still active"


class DefinitionError(TypeError):
    """A function can't be a Step as it is written. The text names the function and the mistake."""


class Fail(Exception):
    """Raise it in a Step or a compensator to fail for good. Any other exception means "try again"."""


class UnfitInput(Fail):
    """The function could not be called, so it has said nothing of what an earlier attempt did."""


class MissingInput(UnfitInput):
    """The Flow was planned for another version of the function, which may be able to take the work."""
