"""Why a request is refused. Each message is written for the user who sent it."""


class Refusal(Exception):
    status: int


class Invalid(Refusal):
    status = 400


class Unauthenticated(Refusal):
    status = 401


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class AlreadyRetried(Conflict):
    """Another retry was quicker, so the line has a new last Flow."""


class TooLarge(Refusal):
    status = 413

    def __init__(self, limit: int) -> None:
        super().__init__(f"the body is larger than {limit} bytes")


class Unavailable(Refusal):
    """The request was sound, but can't be served now. The subclass says why, and so what may help."""

    status = 503


class Outage(Unavailable):
    """Postgres gave no answer, and a write may or may not have been committed. Waiting helps."""


class NewerFormat(Unavailable):
    """A later release stored this. Only one of its processes can go on with it."""


class Undecryptable(Unavailable):
    """This process lacks a key, or a value has been altered. The work stays owed until that is mended."""

    def __init__(self, awaited: str) -> None:
        super().__init__(f"this waits for {awaited}")
        self.awaited = awaited


class Stale(Exception):
    """What was loaded, such as a Flow, has changed since. Nothing was written: load it and decide again."""
