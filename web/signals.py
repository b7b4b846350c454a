"""Sending signals, and seeing what waits for them."""

from typing import Any

from argyll.model.values.json import JsonObject
from argyll.model.waiting.signals import SignalRequest, SignalView, WaitPage, WaitQuery
from argyll.schemas.answers import MessageSchema
from argyll.schemas.signals import (
    SentSchema,
    SignalSchema,
    SignalStateSchema,
    WaitPageSchema,
    WaitsQuerySchema,
)
from web.access import OPERATOR, READER
from web.context import engine
from web.resource import Resource

routes = Resource("signals")


@routes.operation(
    "POST /engine/signals",
    "Send a signal",
    OPERATOR,
    SentSchema(),
    status=201,
    body=SignalSchema(),
    refusals=(409,),
)
def send_signal(body: SignalRequest) -> JsonObject:
    return {"signal_id": engine().signals.send(body)}


@routes.operation("GET /engine/signals/<id>", "Tell what became of a signal", READER, SignalStateSchema())
def read_signal(id: str) -> SignalView:
    return engine().signals.get(id)


@routes.operation(
    "DELETE /engine/signals/<id>", "Withdraw a kept signal", OPERATOR, MessageSchema(), refusals=(409,)
)
def withdraw_signal(id: str) -> JsonObject:
    engine().signals.withdraw(id)
    return {"message": "signal withdrawn"}


@routes.operation(
    "GET /engine/waits",
    "List the items that wait for a signal",
    READER,
    WaitPageSchema(),
    query=WaitsQuerySchema(),
)
def list_waits(**query: Any) -> WaitPage:
    return engine().signals.waits(WaitQuery(**query))
