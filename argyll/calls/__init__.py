"""What the engine sends to users' services: invocations, compensations, health checks and task messages.

`Caller` turns a Call into a request, and whatever comes of it into a Result. It makes one attempt and never
raises. Whether to try again is for the rules, so a failure must say whether the work may have been done.

    contents, credentials, tokens  what a request carries
    routes, transport, lines       how it gets there, and `brokers` for a task's message
    answers, callbacks             what the service's answer means, now or later

All of a process's calls share one event loop, so nothing on it may block. Secrets are read from the
environment as a call goes out, and `redaction` masks them in its errors. An answer comes back whole, with
the secrets that the rules must look for in it.
"""

from argyll.calls.answers import problem_text
from argyll.calls.caller import Caller
from argyll.calls.loop import EventLoop

__all__ = ["Caller", "EventLoop", "problem_text"]
