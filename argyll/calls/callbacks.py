"""What a service's post to a webhook URL means."""

from typing import NamedTuple

from argyll.calls.answers import problem_text
from argyll.calls.redaction import Redactor
from argyll.model.calls.attempts import FailedAttempt, Success
from argyll.model.values.json import Json, JsonObject


class Posted(NamedTuple):
    json: JsonObject
    problem: bytes | None  # the body as it came, if it reports a problem
    signature: str | None
    late: bool  # it answers a second compensation
    content_type: str = ""
    retry: bool = False  # its problem ends only the attempt
    attempt: int | None = None  # which one
    progress: bool = False  # the attempt goes on
    within: int = 0  # for how many milliseconds it will be silent
    checkpoint: Json = None

    def result(self, redactor: Redactor) -> Success | FailedAttempt:
        if self.problem is None:
            return Success(self.json, redactor.secrets)
        text = problem_text(self.problem, redactor, self.content_type) or "the service reported a problem"
        status = self.json.get("status", 0)
        if status in range(300, 600):
            return FailedAttempt(f"HTTP {status}: {text}", int(status), is_problem=True)
        return FailedAttempt(text, is_problem=True)
