"""What a service's answer means. A worker, a Sandbox and the simulation all go by `judge`.

| The answer | Is |
| --- | --- |
| Not a 2xx | A failed attempt, with its status. The rules say whether that leaves doubt, or is retried |
| A 2xx to an async action | Accepted, whatever its body |
| A 2xx to an invocation | Its outputs. If it is no JSON object, nor null or empty, it fails in doubt |
| A 2xx to a compensation | A success. But a 202 fails in doubt, and so does a web page, as of a login |

For an action with a `response` script, that meaning comes along with the whole answer.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import partial
from http import HTTPStatus
from math import ceil

from msgspec.structs import replace
from werkzeug.http import parse_options_header

from argyll.calls.redaction import Redactor
from argyll.calls.transport import Answer
from argyll.model.calls.attempts import Accepted, Action, Call, FailedAttempt, Response, Result, Success
from argyll.model.definitions.steps import Mode
from argyll.model.errors import Invalid
from argyll.model.limits import Limits
from argyll.model.values.json import Json, JsonObject, dumps, parse
from argyll.model.values.texts import charset_in, decode, is_blank, json_source, text_or_base64

ERROR_CHARACTERS = 1000

_MEMBER_CHARACTERS = 600
_STANDARD_MEMBERS = frozenset({"type", "title", "status", "detail", "instance"})
_ONLY_ACCEPTED = (
    "HTTP 202: the undo was accepted, and may yet fail; make compensate async, or give it a response script"
)
_HOUR = 3600
_SECONDS = re.compile(r"[0-9]+(\.[0-9]+)?")
_LINK = re.compile(r'<([^<>]*)>((?>(?:[^,"]|"(?>(?:[^"\\]|\\.)*)")*))')
_WEB_PAGE = re.compile(r"<!doctype html|<html", re.IGNORECASE)


def judge(
    call: Call, url: str, answer: Answer, max_depth: int, redactor: Redactor, refuses_token: bool
) -> Result:
    """`refuses_token` is for a status that says that a Connection's access token is no longer good."""
    if refuses_token and not call.token_refused_at:
        return replace(refusal(answer, redactor), stale_token=True)
    if not call.http.response:
        return _meaning(call, answer, max_depth, redactor)
    headers: dict[str, str] = {}
    for name, value in answer.headers.items():
        name = name.lower()
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    body, binary = _for_script(answer, max_depth)
    if isinstance(body, dict) and 200 <= answer.status < 300 and call.action is Action.INVOKE:
        usual: Success | Accepted | FailedAttempt = Success(body)  # so that it is not parsed twice
    else:
        usual = _meaning(call, answer, max_depth, redactor)
    assert not isinstance(usual, Accepted)
    return Response(
        url, answer.status, headers, body, usual, redactor.secrets, _links(headers.get("link", "")), binary
    )


def _meaning(
    call: Call, answer: Answer, max_depth: int, redactor: Redactor
) -> Success | Accepted | FailedAttempt:
    if not 200 <= answer.status < 300:
        return refusal(answer, redactor)
    if call.http.mode is Mode.ASYNC:
        return Accepted()
    if call.action is Action.INVOKE:
        return _outputs(answer, max_depth, redactor)
    if answer.status == HTTPStatus.ACCEPTED:
        return FailedAttempt(_ONLY_ACCEPTED, in_doubt=True)
    # The type alone would not do, since some frameworks call any text HTML.
    if _media_type(answer) == "text/html" and _WEB_PAGE.search(_quoted(answer.body, _type(answer))):
        return FailedAttempt(
            f"the response is a web page: {problem_text(answer.body, redactor, _type(answer))}", in_doubt=True
        )
    return Success({})


def _type(answer: Answer) -> str:
    return answer.headers.get("Content-Type", "")


def _media_type(answer: Answer) -> str:
    return _type(answer).partition(";")[0].strip().lower()


def problem_text(body: bytes, redactor: Redactor | None = None, content_type: str = "") -> str:
    """A problem's detail or else its title, then its further members. Of anything else, the start."""
    answer = None
    with suppress(Invalid):
        answer = parse(json_source(body, content_type), Limits().json_depth)
    # Always before a cut, or half a secret could stay.
    redact = partial((redactor or Redactor()).error, answer=answer)
    summary, further = _stated_problem(answer) or (_quoted(body, content_type), {})
    if not further:
        return shorten(redact(summary))
    members = shorten(redact(dumps(further)), _MEMBER_CHARACTERS)
    return f"{shorten(redact(summary), ERROR_CHARACTERS - len(members) - 1)} {members}"


def _quoted(body: bytes, content_type: str) -> str:
    """A byte that is not of the charset is shown as an escape."""
    return decode(body, charset_in(content_type), "backslashreplace")


def shorten(text: str, characters: int = ERROR_CHARACTERS) -> str:
    text = text.strip()
    return text if len(text) <= characters else text[: characters - 3] + "..."


def refusal(answer: Answer, redactor: Redactor) -> FailedAttempt:
    problem = problem_text(answer.body, redactor, _type(answer))
    error = f"HTTP {answer.status}: {problem}" if problem else f"HTTP {answer.status}"
    header = answer.headers.get("Retry-After")
    return FailedAttempt(
        error,
        answer.status,
        retry_after=None if header is None else _retry_after(header),
        is_problem=_media_type(answer) == "application/problem+json",
    )


def _links(header: str) -> dict[str, str]:
    """The first URL of each relation, as it came."""
    links: dict[str, str] = {}
    for url, options in _LINK.findall(header):
        _, named = parse_options_header("link" + "=".join(part.strip() for part in options.split("=")))
        for relation in named.get("rel", "").lower().split():
            links.setdefault(relation, url.strip())
    return links


def _for_script(answer: Answer, max_depth: int) -> tuple[Json, bool]:
    """The body, and whether it is base64."""
    if is_blank(source := json_source(answer.body, _type(answer))):
        return None, False
    with suppress(Invalid):
        return parse(source, max_depth), False
    return text_or_base64(answer.body, _type(answer))


def _outputs(answer: Answer, max_depth: int, redactor: Redactor) -> Success | FailedAttempt:
    if is_blank(source := json_source(answer.body, _type(answer))):
        return Success({})
    try:
        value = parse(source, max_depth)
    except Invalid as error:
        return FailedAttempt(f"the response is {error}", in_doubt=True)
    if value is None:
        return Success({})
    if not isinstance(value, dict):
        return FailedAttempt(
            f"the response is not a JSON object: {problem_text(answer.body, redactor, _type(answer))}",
            in_doubt=True,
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
