"""The `repeat` block of a flow Step."""

from enum import StrEnum

from msgspec import Struct

from argyll.model.definitions.scripts import Script
from argyll.model.values.json import JsonObject

PASS = "pass"  # the name under which `until` has the number of the pass, from 1


class OnMax(StrEnum):
    FAIL = "fail"
    CONTINUE = "continue"


class Repeat(Struct, frozen=True, omit_defaults=True):
    until: Script
    max: int
    carry: tuple[
        tuple[str, str], ...
    ] = ()  # sorted: an input's invocation name, and an Attribute of the child
    delays: tuple[int, ...] = ()
    signal: str | None = None
    key: str | None = None  # with {placeholders}
    on_max: OnMax = OnMax.FAIL

    @property
    def has_delay(self) -> bool:
        """With a signal there is always one, if of no length, in which to take what came during the pass."""
        return bool(self.delays or self.signal)

    def delay_after(self, number: int) -> int:
        return self.delays[min(number, len(self.delays)) - 1] if self.delays else 0

    def carried_from(self, response: JsonObject) -> JsonObject:
        return {name: response[source] for name, source in self.carry if source in response}
