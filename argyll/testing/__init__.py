"""Testing Flows with no server: the engine's own rules and scripts, in memory, on a virtual clock.

A Sandbox is the SDK's `Client` with three things replaced:

    the network to the engine   `_transport.py` serves each request from the table that web serves
    Postgres and the workers    `_engine.py` has the use cases on the memory store, and a loop that runs them
    the services                `_services.py` answers calls from Steps' functions and from `_stubs.py`

`rehearse` runs one scenario in many Sandboxes, each with one of the faults in `_faults.py`.
All of it assumes one thread at a time.
"""

from argyll.testing._errors import NoStub, Stuck
from argyll.testing._rehearsal import Rehearsal, rehearse
from argyll.testing._sandbox import Sandbox
from argyll.testing._stubs import Request, Response, SentCall

__all__ = ["NoStub", "Rehearsal", "Request", "Response", "Sandbox", "SentCall", "Stuck", "rehearse"]
