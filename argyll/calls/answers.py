"""What a service's answer means. A worker, a Sandbox and the simulation all go by `judge`.

| The answer | Is |
| --- | --- |
| Not a 2xx | A failed attempt, with its status. The rules say whether that leaves doubt, or is retried |
| A 2xx to an async action | Accepted, whatever its body |
| A 2xx to an invocation | Its outputs. If it is no JSON object, nor null or empty, it fails in doubt |
| A 2xx to a compensation | A success. But a web page, as of a login or a catch-all route, fails in doubt |

For an action with a `response` script, that meaning comes along with the whole answer.
"""

import codecs
import re
from contextlib import suppress
from datetime import UTC, datetime
from email.message import Message
from email.utils import parsedate_to_datetime
from functools import partial
from http import HTTPStatus
from math import ceil

from msgspec.structs import replace

from argyll.calls.redaction import Redactor
from argyll.calls.transport import Answer
from argyll.model.calls.attempts import Accepted, Action, Call, FailedAttempt, Response, Result, Success
from argyll.model.definitions.steps import Mode
from argyll.model.errors import Invalid
from argyll.model.limits import Limits
from argyll.model.values.json import Json, JsonObject, dumps, parse

ERROR_CHARACTERS = 1000

_MEMBER_CHARACTERS = 600
_STANDARD_MEMBERS = frozenset({"type", "title", "status", "detail", "instance"})
_HOUR = 3600
_SECONDS = re.compile(r"[0-9]+(\.[0-9]+)?")
_WEB_PAGE = re.compile(rb"<!doctype html|<html", re.IGNORECASE)


def judge(
    call: Call, url: str, answer: Answer, max_depth: int, redactor: Redactor, has_token: bool
) -> Result:
    """`has_token` is for a call that carried a Connection's access token."""
    if has_token and answer.status == HTTPStatus.UNAUTHORIZED and not call.token_refused_at:
        return replace(refusal(answer, redactor), stale_token=True)
    if not call.http.response:
        return _meaning(call, answer, max_depth, redactor)
    headers: dict[str, str] = {}
    for name, value in answer.headers.items():
        name = name.lower()
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    body = _json_or_text(answer.body, headers.get("content-type", ""), max_depth)
    is_read = isinstance(body, dict) and 200 <= answer.status < 300  # so that it is not parsed twice
    usual = Success(body) if is_read else _meaning(call, answer, max_depth, redactor)
    assert not isinstance(usual, Accepted)
    return Response(url, answer.status, headers, body, usual, redactor.secrets)


def _meaning(
    call: Call, answer: Answer, max_depth: int, redactor: Redactor
) -> Success | Accepted | FailedAttempt:
    if not 200 <= answer.status < 300:
        return refusal(answer, redactor)
    if call.http.mode is Mode.ASYNC:
        return Accepted()
    if call.action is Action.INVOKE:
        return _outputs(answer.body, max_depth, redactor)
    # The type alone would not do, since some frameworks call any text HTML.
    if _media_type(answer) == "text/html" and _WEB_PAGE.search(answer.body):
        return FailedAttempt(
            f"the response is a web page: {problem_text(answer.body, redactor)}", in_doubt=True
        )
    return Success({})


def _media_type(answer: Answer) -> str:
    return answer.headers.get("Content-Type", "").partition(";")[0].strip().lower()


def problem_text(body: bytes, redactor: Redactor | None = None) -> str:
    """A problem's detail or else its title, then its further members. Of anything else, the start."""
    answer = None
    with suppress(Invalid):
        answer = parse(body, Limits().json_depth)
    # Always before a cut, or half a secret could stay.
    redact = partial((redactor or Redactor()).error, answer=answer)
    summary, further = _stated_problem(answer) or (body.decode("utf-8-sig", "replace"), {})
    if not further:
        return shorten(redact(summary))
    members = shorten(redact(dumps(further)), _MEMBER_CHARACTERS)
    return f"{shorten(redact(summary), ERROR_CHARACTERS - len(members) - 1)} {members}"


def shorten(text: str, characters: int = ERROR_CHARACTERS) -> str:
    text = text.strip()
    return text if len(text) <= characters else text[: characters - 3] + "..."


def refusal(answer: Answer, redactor: Redactor) -> FailedAttempt:
    problem = problem_text(answer.body, redactor)
    error = f"HTTP {answer.status}: {problem}" if problem else f"HTTP {answer.status}"
    header = answer.headers.get("Retry-After")
    return FailedAttempt(
        error,
        answer.status,
        retry_after=None if header is None else _retry_after(header),
        is_problem=_media_type(answer) == "application/problem+json",
    )


def _json_or_text(body: bytes, content_type: str, max_depth: int) -> Json:
    if not body.removeprefix(codecs.BOM_UTF8).strip():
        return None
    with suppress(Invalid):
        return parse(body, max_depth)
    described = Message()
    described["Content-Type"] = content_type
    with suppress(LookupError, ValueError):
        return body.decode(described.get_content_charset("utf-8"), "replace").removeprefix("\ufeff")
    return body.decode("utf-8-sig", "replace")


def _outputs(body: bytes, max_depth: int, redactor: Redactor) -> Success | FailedAttempt:
    if not body.removeprefix(codecs.BOM_UTF8).strip():
        return Success({})
    try:
        value = parse(body, max_depth)
    except Invalid as error:
        return FailedAttempt(f"the response is {error}", in_doubt=True)
    if value is None:
        return Success({})
    if not isinstance(value, dict):
        return FailedAttempt(
            f"the response is not a JSON object: {problem_text(body, redactor)}", in_doubt=True
        )
    return Success(value, redactor.secrets)


def _stated_problem(problem: Json) -> tuple[str, JsonObject] | None:
    if not isinstance(problem, dict):
        return None
    further = {name: value for name, value in problem.items() if name not in _STANDARD_MEMBERS}
    if isinstance(problem.get("detail"), dict | list):  # some frameworks list the faulty fields there
        further["detail"] = problem["detail"]
    for text in (problem.get("detail"), problem.get("title")):
        if isinstance(text, str) and text.strip():
            return text, further
    return None


def _retry_after(header: str) -> int:
    """In milliseconds. A header that cannot be read asks for nothing."""
    try:
        seconds = float(header) if _SECONDS.fullmatch(header) else _seconds_until(header)
    except (ValueError, OverflowError):
        return 0
    return ceil(min(max(seconds, 0), _HOUR) * 1000)


def _seconds_until(date: str) -> float:
    moment = parsedate_to_datetime(date)
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
