"""The typed clients of the engine's HTTP API. They have the same methods, and differ in their transport."""

import os
from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import Any, Self

from argyll.sdk._client.access import AccessMethods
from argyll.sdk._client.batches import BatchMethods
from argyll.sdk._client.catalog import CatalogMethods
from argyll.sdk._client.exchanges import Engine
from argyll.sdk._client.flows import FlowMethods, SignalMethods
from argyll.sdk._client.methods import AnyTransport
from argyll.sdk._client.transports import AiohttpTransport, AsyncTransport, RequestsTransport, Transport
from argyll.sdk._options import Duration, seconds
from argyll.sdk._urls import base_url

_LOCAL_ENGINE = "http://localhost:8080"


class _AllMethods(
    FlowMethods[AnyTransport],
    BatchMethods[AnyTransport],
    SignalMethods[AnyTransport],
    CatalogMethods[AnyTransport],
    AccessMethods[AnyTransport],
):
    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: Duration = 30,
        patience: Duration = 10,
    ) -> None:
        self.url = base_url(url or os.environ.get("ARGYLL_URL") or _LOCAL_ENGINE, "the engine's")
        token = os.environ.get("ARGYLL_TOKEN", "") if token is None else token
        engine = Engine(self.url, token.strip(), seconds(timeout), seconds(patience))
        self._use(engine, self._new_transport())

    def on_behalf_of(self, name: str) -> Self:
        """This client, saying who has asked. Events and the audit log keep that beside the token's name."""
        other = copy(self)
        other._use(replace(self._engine, on_behalf_of=name.strip()), self._transport)
        return other

    def _use(self, engine: Engine, transport: AnyTransport) -> None:
        super().__init__(engine, transport)

    def _new_transport(self) -> AnyTransport:
        raise NotImplementedError

    def _runs_itself(self, steps: Mapping[str, Any]) -> bool:
        """Whether the engine takes these Steps' functions, and so needs no runner. Only a Sandbox does."""
        return False


class Client(_AllMethods[Transport]):
    """`url` and `token` default to ARGYLL_URL and ARGYLL_TOKEN. Threads may share a client.

    `timeout` is how much silence makes a request count as lost. `patience` is for how long the
    methods that are safe to repeat keep trying an engine that is out of reach.
    """

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._transport.close()

    def _new_transport(self) -> Transport:
        return RequestsTransport()


class AsyncClient(_AllMethods[AsyncTransport]):
    """`Client`, with methods to await. The tasks of one event loop may share it."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self._transport.close()

    def _new_transport(self) -> AsyncTransport:
        return AiohttpTransport()
