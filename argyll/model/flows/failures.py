"""Why a Work Item, a Step or a Flow failed. The rules go by its fields, and its text is only for people."""

from enum import StrEnum

from msgspec import Struct


class Code(StrEnum):
    REFUSED = "refused"  # the service, a script's `fail` or a signal said no
    GAVE_UP = "gave_up"  # the retries or the follows ran out
    BAD_OUTPUT = "bad_output"
    BAD_INPUT = "bad_input"
    SCRIPT = "script"  # one raised
    EXPIRED = "expired"  # a wait's time ran out
    UNMET = "unmet"  # its `require` was false
    EXHAUSTED = "exhausted"  # a loop's passes ran out
    STOPPED = "stopped"  # something else in the Flow failed first
    CANCELLED = "cancelled"
    TIMED_OUT = "timed_out"  # cancelled at its Flow's `timeout`


class Failure(Struct, frozen=True, omit_defaults=True):
    """A Flow's, and a flow Step's, has the code, text and status of its root cause."""

    code: Code
    text: str
    steps: tuple[str, ...] = ()  # the way to the root cause: a Step, and then those inside a sub-flow
    status: int | None = None  # of the HTTP answer, if there was one that was no 2xx

    @property
    def innermost_step(self) -> str | None:
        return self.steps[-1] if self.steps else None

    @property
    def error(self) -> str:
        """As users read it."""
        return "".join(f"step {step_id} failed: " for step_id in self.steps) + self.text
