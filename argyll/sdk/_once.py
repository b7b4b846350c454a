"""`once=`: a function whose receipt is committed with its work, in the application's database.

Each call begins by inserting its token's receipt, so a simultaneous one waits there until the first has
ended. What it finds decides:

| The receipt         | An invocation                  | A compensation                             |
| ------------------- | ------------------------------ | ------------------------------------------ |
| None                | Runs, and leaves `done`        | Does not run, and leaves `refused`         |
| `done`              | Answers with the stored result | Runs with that result, and leaves `undone` |
| `done`, and pruned  | Is an error, which keeps doubt | Fails                                      |
| `undone`, `refused` | Fails                          | Does not run                               |

The rule is written once, as blocking code. SQLAlchemy runs that on an event loop for an `async def`.
"""

import hmac
import inspect
from base64 import urlsafe_b64encode
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import partial
from hashlib import sha256
from typing import Any, NamedTuple, Protocol

from cryptography.fernet import Fernet

from argyll.model.values.digests import digest
from argyll.model.values.json import JsonObject, dumps, loads
from argyll.sdk._actions import Action, Outputs, hints_of, without_bound
from argyll.sdk._calls import ROLLED_BACK, Call
from argyll.sdk._databases import Execute, is_from, naming_missing_tables
from argyll.sdk._errors import ArgyllError, DefinitionError, Fail, UnfitInput
from argyll.sdk._options import StepOptions
from argyll.sdk._types import without_none

_INSERT = """
    INSERT INTO argyll_receipt (digest, token, step_id, status)
    VALUES (:digest, :token, :step_id, :status) ON CONFLICT (digest) DO NOTHING RETURNING 1
"""
# An update, since it must lock the row, and SQLite has no FOR UPDATE.
_LOCK = """
    UPDATE argyll_receipt SET status = status WHERE digest = :digest RETURNING token, status, inputs, outputs
"""
_DONE = "UPDATE argyll_receipt SET inputs = :inputs, outputs = :outputs WHERE digest = :digest"
_UNDONE = "UPDATE argyll_receipt SET status = 'undone', inputs = NULL, outputs = NULL WHERE digest = :digest"


class Transaction(NamedTuple):
    execute: Execute
    session: Any = None  # for the function
    wait_for: Callable[[Any], Any] | None = None  # gives the result of an `async def`
    flush: Callable[[], None] = lambda: None  # writes what the session still holds, and ends its savepoint


class Database(Protocol):
    is_async: bool
    session_type: type | None

    def run(self, work: Callable[[], Outputs]) -> Outputs | Awaitable[Outputs]:
        """Runs code that uses `transaction`."""

    def transaction(self) -> AbstractContextManager[Transaction]:
        """It commits at its end and never before, or rolls back if that raises."""


def database_of(options: StepOptions) -> Database | None:
    if "once" not in options:
        return None
    if options.get("pure") or "memoize" in options:
        raise DefinitionError("once= is for work that changes the database, so it can't be pure or memoized")
    if isinstance(once := options["once"], str):
        from argyll.sdk.django._transactions import Alias

        return Alias(once)
    if is_from(once, "sqlalchemy", "sessionmaker", "async_sessionmaker"):
        from argyll.sdk.sqlalchemy import _Sessions

        return _Sessions(once)
    raise DefinitionError(
        "once= takes a SQLAlchemy sessionmaker or async_sessionmaker, or the alias of a Django database,"
        f" and not a {type(once).__name__}"
    )


def without_sessions(
    function: Callable[..., Any], database: Database | None
) -> tuple[Callable[..., Any], list[str]]:
    """The function without the parameters that get the session, and their names."""
    hints = {name: without_none(hint) for name, hint in hints_of(function).items() if name != "return"}
    wanted = database and database.session_type
    sessions = [
        name for name, hint in hints.items() if is_from(hint, "sqlalchemy", "Session", "AsyncSession")
    ]
    for name in sessions:
        if not wanted:
            raise DefinitionError(
                f"the parameter {name!r} is a session, which needs once= with a sessionmaker"
            )
        if not issubclass(hints[name], wanted):
            raise DefinitionError(f"the type of {name!r} must be {wanted.__name__}, as once= makes it")
    is_async = any(map(inspect.iscoroutinefunction, (function, inspect.unwrap(function))))
    if database and is_async and not database.is_async:
        raise DefinitionError("an async def needs an async_sessionmaker for once=; otherwise use a plain def")
    if database and database.is_async and not is_async:
        raise DefinitionError("its once= is an async_sessionmaker, so it must be an async def")
    return (without_bound(partial(function, **dict.fromkeys(sessions))) if sessions else function), sessions


class _Found(NamedTuple):
    status: str
    is_of_these_inputs: bool
    outputs: JsonObject | None


class _Receipt:
    """A sensitive Step's token is not stored, because it is the key with which the result is encrypted."""

    def __init__(self, execute: Execute, call: Call, inputs: JsonObject, is_sensitive: bool) -> None:
        self._execute = execute
        self._token = token = call.receipt_token.encode()
        self._inputs = hmac.digest(token, digest(inputs).encode(), "sha256").hex()
        self._which = {"digest": sha256(token).hexdigest()}
        self._shown = {"token": None if is_sensitive else call.receipt_token, "step_id": call.step_id}

    def insert_or_find(self, status: str) -> _Found | None:
        """None if it is new. Either way it is locked until the transaction ends."""
        with naming_missing_tables():
            if self._execute(_INSERT, self._which | self._shown | {"status": status}):
                return None
        [(token, status, inputs, outputs)] = self._execute(_LOCK, self._which)
        if outputs is not None:
            outputs = loads(outputs if token else self._cipher().decrypt(outputs).decode())
        return _Found(status, inputs == self._inputs, outputs)

    def record_done(self, outputs: JsonObject) -> None:
        text = dumps(outputs)
        stored = text if self._shown["token"] else self._cipher().encrypt(text.encode()).decode()
        self._execute(_DONE, self._which | {"inputs": self._inputs, "outputs": stored})

    def record_undone(self) -> None:
        self._execute(_UNDONE, self._which)

    def _cipher(self) -> Fernet:
        return Fernet(urlsafe_b64encode(hmac.digest(self._token, b"outputs", "sha256")))


class Once(Action):
    """An action of a Step that has `once=`."""

    database: Database
    errors_leave_doubt = True
    _sessions: list[str]
    _is_sensitive: bool

    @classmethod
    def of(cls, action: Action, database: Database, sessions: list[str], is_sensitive: bool) -> "Once":
        if action.reports_later:
            raise DefinitionError('with once= it ends when it returns, so it can\'t have mode="async"')
        if action.returns and database.session_type and not sessions:
            raise DefinitionError(
                f"it needs a parameter of type {database.session_type.__name__}:"
                " only what is done through that session is committed with the receipt"
            )
        once = cls(*action)
        once.database, once._sessions, once._is_sensitive = database, sessions, is_sensitive
        return once

    def begin(self, body: JsonObject, call: Call) -> Outputs | Awaitable[Outputs]:
        return self.database.run(partial(self._invoke if self.returns else self._compensate, body, call))

    def _invoke(self, body: JsonObject, call: Call) -> Outputs:
        may_commit = False
        try:
            with self.database.transaction() as transaction:
                receipt = _Receipt(transaction.execute, call, body, self._is_sensitive)
                if not (found := receipt.insert_or_find("done")):
                    receipt.record_done(outputs := self._call(transaction, body, call))
                    may_commit = True
                    return outputs
        except UnfitInput:  # another version of the function may take the work
            raise
        except Fail:
            # A Fail tells the engine that nothing was done, so a slow earlier attempt must not commit.
            if call.attempt == 1:
                raise
            with self.database.transaction() as transaction:
                found = _Receipt(transaction.execute, call, body, self._is_sensitive).insert_or_find(
                    "refused"
                )
            if not found or found.status != "done":
                raise
        except Exception as error:
            if not (may_commit or self.errors_leave_doubt):
                error.add_note(ROLLED_BACK)
            raise
        if found.status != "done":
            raise Fail(f"this work was {found.status} before, so it is not done now")
        if found.outputs is None:
            raise ArgyllError("this work was done before, but its receipt has been pruned of the result")
        if not found.is_of_these_inputs:
            raise Fail("this work was done before, with other inputs")
        return found.outputs

    def _compensate(self, body: JsonObject, call: Call) -> Outputs:
        with self.database.transaction() as transaction:
            receipt = _Receipt(transaction.execute, call, body, self._is_sensitive)
            if (found := receipt.insert_or_find("refused")) and found.status == "done":
                if found.outputs is None:
                    raise Fail("this work was done, but its receipt has been pruned, so it is not undone")
                self._call(transaction, body | found.outputs, replace(call, in_doubt=False))
                receipt.record_undone()
        if not (call.in_doubt or (found and found.status != "refused")):
            raise Fail(
                "this work succeeded, but the database has no receipt of it, so it is not undone:"
                " it was done before the Step had once=, or in another database"
            )
        return {}

    def _call(self, transaction: Transaction, body: JsonObject, call: Call) -> JsonObject:
        sessions = dict.fromkeys(self._sessions, transaction.session)
        value = self.function(**self.parameters.arguments(body, call), **sessions)
        if transaction.wait_for:
            value = transaction.wait_for(value)
        elif inspect.isawaitable(value):
            raise TypeError("the function gave something to await, which its transaction can't wait for")
        outputs = self.outputs(value) or {}
        transaction.flush()
        return outputs
