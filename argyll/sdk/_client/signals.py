"""A client's methods for signals."""

import uuid

from argyll.model.answers import OpenWait, SignalState
from argyll.sdk._client.bodies import Values, json_object
from argyll.sdk._client.exchanges import Exchange, Stream, typed
from argyll.sdk._client.methods import AnyTransport, Methods, method, stream_method
from argyll.sdk._errors import Unreachable
from argyll.sdk._options import Duration, given, milliseconds
from argyll.sdk._urls import segment


class SignalMethods(Methods[AnyTransport]):
    @method
    def signal(
        self,
        name: str,
        key: str | float,
        values: Values | None = None,
        *,
        fail: str | None = None,
        id: str | None = None,
        ttl: Duration | None = None,
    ) -> Exchange[str]:
        """Sends one signal, however often the request must be sent, and returns its id."""
        signal_id = str(uuid.uuid4()) if id is None else id
        body = given(name=name, key=key, values=json_object(values) or None, fail=fail, id=signal_id)
        try:
            answer = yield from self._engine.insist(
                "POST", "/engine/signals", body | given(ttl=milliseconds(ttl, "ttl"))
            )
        except Unreachable as error:
            error.signal_id = signal_id
            raise
        return typed(answer.get("signal_id"), str)

    @method
    def signal_state(self, signal_id: str) -> Exchange[SignalState]:
        """What became of a signal."""
        return self._engine.read(SignalState, f"/engine/signals/{segment(signal_id)}")

    @method
    def withdraw(self, signal_id: str) -> Exchange[None]:
        """Takes back a signal that no Flow has used."""
        yield from self._engine.ask("DELETE", f"/engine/signals/{segment(signal_id)}")

    @stream_method
    def waits(self, *, signal: str | None = None, key: str | float | None = None) -> Stream[OpenWait]:
        """Every Work Item that waits for a signal, oldest first. Pages are read as they are needed."""
        return self._engine.pages(OpenWait, "/engine/waits", "waits", {"signal": signal, "key": key})
