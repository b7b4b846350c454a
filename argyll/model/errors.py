"""Why a request is refused. Each message is written for the user who sent it."""


class Refusal(Exception):
    status: int


class Invalid(Refusal):
    status = 400


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class Unavailable(Refusal):
    """Postgres or a script runner gave no answer. A write may or may not have been committed."""

    status = 503


class Stale(Exception):
    """The Flow has changed since it was loaded. Nothing was written: load it and decide again."""
