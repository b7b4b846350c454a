"""Answers the engine's calls from stubs and from Services' functions, in place of the network."""

import secrets
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from msgspec.structs import replace
from multidict import CIMultiDict

from argyll.calls import Caller, answers, contents
from argyll.calls.credentials import Credentials
from argyll.calls.redaction import Redactor
from argyll.calls.transport import Answer
from argyll.model.calls.attempts import Accepted, Action, Call, FailedAttempt, Result, Success
from argyll.model.definitions.headers import SECRET_PREFIX
from argyll.model.definitions.steps import Mode
from argyll.model.definitions.templates import USUAL_PORTS
from argyll.model.errors import Invalid, NotFound
from argyll.model.flows.effects import Attempt
from argyll.model.flows.leases import Progress, Reported
from argyll.model.flows.state import FlowStatus
from argyll.model.values.json import Json, JsonObject
from argyll.sdk import Step, Unreachable, Webhook
from argyll.sdk._actions import outside_any_loop
from argyll.sdk._calls import with_heartbeat
from argyll.sdk._heartbeats import Heartbeat
from argyll.sdk._types import json_text, to_json
from argyll.testing._definitions import Served
from argyll.testing._engine import MemoryEngine
from argyll.testing._errors import NoStub
from argyll.testing._loop import finished
from argyll.testing._stubs import Request, Response, SentCall, Stub, raised_by

_ACCESS_TOKEN = "ACCESS_TOKEN"


class _StandInSecrets(dict[str, str]):
    """An environment in which each secret's value is its name."""

    def get(self, name: str, default: Any = None) -> Any:
        return name if name.startswith(SECRET_PREFIX) else default


class _Heartbeat(Heartbeat):
    """It tells the engine at once. A sync call's progress is kept here, since its Service may be a runner."""

    def __init__(self, engine: MemoryEngine, attempt: Attempt, kept: dict[str, Json]) -> None:
        self._engine, self._attempt, self._kept = engine, attempt, kept
        self.stopping = self._has_failed()

    def report(self, progress: Json) -> None:
        call, lease = self._attempt.call, self._attempt.lease
        if lease:
            self._engine.transitions.apply(lease.flow, Reported(lease, Progress(value=progress)))
        elif call.webhook_url:
            with suppress(Unreachable):
                self.stopping |= Webhook(call.webhook_url).progress(progress, attempt=call.attempt)
        elif progress is not None:
            self._kept[call.idempotency_key] = progress
        self.stopping |= self._has_failed()

    def _has_failed(self) -> bool:
        call = self._attempt.call
        with suppress(NotFound):
            if call.action is Action.INVOKE:
                return self._engine.reading.outcome(call.flow_id).status is FlowStatus.FAILED
        return False


class Services:
    def __init__(self, engine: MemoryEngine) -> None:
        self._engine = engine
        self.calls: list[SentCall] = []
        self.served: list[Served] = []
        self._limits = engine.policy.limits
        self._traffic = engine.store.traffic
        self._caller = Caller(self._limits, _StandInSecrets())
        self._steps: dict[str, Step[..., Any]] = {}
        self._stubs: dict[tuple[str, Action], Stub] = {}
        self._progress: dict[str, Json] = {}  # by idempotency key

    def add(self, services: Iterable[Served]) -> None:
        for service in services:
            self.served.append(service)
            self._steps |= service._steps
        # Receipts outlast a Sandbox, so a Flow must not get the tokens that its id had in another.
        if any(step._database for step in self._steps.values()):
            self._engine.salt = secrets.token_hex(4)

    def stub(self, step_id: str, action: Action, answers: Sequence[object]) -> None:
        self._stubs[step_id, action] = Stub(step_id, answers or [{}])

    def undo_names(self) -> dict[str, str]:
        """The names of the compensators, by their Steps' ids."""
        undos = {id: step._actions.get("compensate") for id, step in self._steps.items()}
        return {id: undo.function.__name__ for id, undo in undos.items() if undo}

    def can_answer(self, step_id: str) -> bool:
        return step_id in self._steps or (step_id, Action.INVOKE) in self._stubs

    def answer(self, attempt: Attempt) -> Result:
        call = attempt.call
        if attempt.lease:
            result = self._run_task(attempt, call.step_id)
            if isinstance(result, FailedAttempt):  # a runner reports only the text
                return replace(result, error=result.error.removeprefix(f"HTTP {result.status}: "))
            return Success({}) if isinstance(result, Accepted) else result
        if call.task:
            return self._run_task(attempt, call.task.name)
        connection = self._traffic.last_version(call.connection) if call.connection else None
        token = _ACCESS_TOKEN if connection and connection.oauth2 else None
        try:
            if connection:
                credentials = Credentials(connection, token)
                request = self._caller._request(credentials.complete(call), credentials.header_names)
                request = credentials.with_token(request)
            else:
                request = self._caller._request(call)
        except Invalid as error:
            return FailedAttempt(str(error))
        server = request.route.service
        url = server.origin.removesuffix(f":{USUAL_PORTS[server.scheme]}") + request.target
        sent = self._sent(attempt, Request(str(request.method), url, request.headers, request.body or b""))
        response = self._reply(call, sent)
        if not isinstance(response, Response):
            if call.webhook_url and response is not None:
                with suppress(Unreachable):
                    Webhook(call.webhook_url).complete(response)
            if not call.webhook_url:
                return Success(response or {})
            response = Response()
        oauth2 = connection.oauth2 if connection else None
        return self._judge(call, url, response, bool(oauth2 and oauth2.is_refusal(response.status)))

    def _judge(self, call: Call, url: str, response: Response, refuses_token: bool = False) -> Result:
        redactor = Redactor(sensitive=call.sensitive)
        return answers.judge(call, url, _as_http(response), self._limits.json_depth, redactor, refuses_token)

    def _run_task(self, attempt: Attempt, name: str) -> Result:
        """Its result is given at once, as if its callback had overtaken the broker's answer."""
        call = attempt.call
        message = Request("POST", name, contents.engine_headers(call), json_text(call.body).encode())
        if not isinstance(response := self._reply(call, self._sent(attempt, message)), Response):
            return Accepted() if response is None else Success(response)
        return self._judge(replace(call, http=replace(call.http, mode=Mode.SYNC)), name, response)

    def _sent(self, attempt: Attempt, request: Request) -> SentCall:
        call = attempt.call
        sent = SentCall(
            receipt_token=call.token,
            flow_id=call.flow_id,
            step_id=call.step_id,
            webhook_url=call.webhook_url or "",
            idempotency_key=call.idempotency_key,
            in_doubt=call.outcome_unknown,
            attempt=call.attempt,
            last_progress=to_json(self._progress.get(call.idempotency_key, call.progress)),
            action=call.action.value,
            inputs=to_json(call.body),
            request=request,
        )
        return with_heartbeat(sent, _Heartbeat(self._engine, attempt, self._progress))

    def _reply(self, call: Call, sent: SentCall) -> Any:
        reply = self._answerer(call, sent)
        self.calls.append(sent)
        return reply()

    def _answerer(self, call: Call, sent: SentCall) -> Any:
        if stub := self._stubs.get((call.step_id, call.action)):
            return stub.prepare(sent)
        step, is_stubbed = self._steps.get(call.step_id), (call.step_id, Action.INVOKE) in self._stubs
        # A stub leaves no receipt for a compensator to go by.
        if step and call.action in step._actions and not (is_stubbed and step._database):
            return partial(_perform, step, sent)
        if call.action is Action.COMPENSATE and is_stubbed:
            return dict
        raise NoStub(
            f"step {call.step_id!r} has neither a function nor a stub, and a Sandbox makes no network call:"
            f" give it the Step's Service, or call stub({call.step_id!r}, OUTPUTS)"
        )


def _perform(step: Step[..., Any], sent: SentCall) -> Response:
    action = step._actions[sent.action]

    def perform() -> JsonObject:
        return action.report(finished(action.begin(sent.request.json, sent)), sent)

    try:
        return Response(200, json_text(outside_any_loop(perform)))
    except Exception as error:
        return raised_by(step.id, error)


def _as_http(response: Response) -> Answer:
    status, body, headers = response
    usual = {"Content-Type": "text/plain" if isinstance(body, str | bytes) else "application/json"}
    given = CIMultiDict({} if body is None else usual)
    given.update({name: str(value) for name, value in headers.items()})
    if not isinstance(body, str | bytes):
        body = "" if body is None else json_text(body)
    return Answer(int(status), given, body.encode() if isinstance(body, str) else body)
