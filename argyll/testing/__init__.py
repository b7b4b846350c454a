"""Testing Flows with no server: the engine's own rules and scripts, in memory, on a virtual clock."""

from argyll.testing._errors import NoStub, Stuck
from argyll.testing._rehearsal import rehearse
from argyll.testing._sandbox import Sandbox
from argyll.testing._stories import Rehearsal
from argyll.testing._stubs import Request, Response, SentCall

__all__ = ["NoStub", "Rehearsal", "Request", "Response", "Sandbox", "SentCall", "Stuck", "rehearse"]
