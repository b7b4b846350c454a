"""The services speak HTTP, and the engine's own code says what their replies mean."""

import json
from typing import NamedTuple

from multidict import CIMultiDict

from argyll.calls import Caller
from argyll.calls.callbacks import Posted
from argyll.calls.redaction import Redactor
from argyll.calls.transport import Answer, Unanswered


class Reply(NamedTuple):
    status: int
    body: object = None  # JSON, or text
    headers: tuple = ()

    @property
    def content(self):
        return (self.body if isinstance(self.body, str) else json.dumps(self.body)).encode()


class Silence(NamedTuple):
    sent: bool  # whether the request left


def problem(status, detail, *headers):
    """The service itself is speaking."""
    type = ("Content-Type", "application/problem+json")
    return Reply(status, {"status": status, "detail": detail}, (type, *headers))


def page(status, text, *headers):
    """As from a router, a gateway or a web framework."""
    return Reply(status, f"<html>{text}</html>", (("Content-Type", "text/html"), *headers))


def as_callback(reply):
    is_problem = reply.status >= 300
    return Posted(reply.body, reply.content if is_problem else None, None, False).result(Redactor())


class Network:
    """A Caller whose transport opens no socket, and hands over the reply that it is given."""

    def __init__(self, limits):
        self._caller = Caller(limits, environ={})
        self._caller._transport.exchange = self._exchange
        self._reply = None

    def result_of(self, call, reply):
        self._reply = reply
        try:
            self._caller.perform(call, timeout_ms=1).send(None)
        except StopIteration as end:
            assert self._reply is None, f"the call was never made: {end.value}"
            return end.value
        raise AssertionError("the Caller waited for something other than its transport")

    async def _exchange(self, *_, **__):
        reply, self._reply = self._reply, None
        if isinstance(reply, Silence):
            raise Unanswered("the call timed out" if reply.sent else "the call was refused", reply.sent)
        return Answer(reply.status, CIMultiDict(reply.headers), reply.content)
