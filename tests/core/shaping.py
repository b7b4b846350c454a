"""Stories in which the test answers as HTTP does, and a Step's scripts make of that what they will."""

import json

from msgspec.structs import replace

from argyll.calls import answers, contents
from argyll.calls.redaction import Redactor
from argyll.calls.transport import Answer
from argyll.model.definitions.scripts import Script
from tests.core.recovery import Recovery
from tests.core.story import SYNC, code, service

ENDPOINT = "http://127.0.0.1/v1/exports"
OBEY = "body"
"""A response script that lets each answer's body be its result."""


def action(request=None, response=None, base=SYNC, **fields):
    request, response = (each if isinstance(each, Script) else code(each) for each in (request, response))
    return replace(base, endpoint=ENDPOINT, request=request, response=response, **fields)


def export(*others, response=OBEY, request=None, needs=(), max_follows=None, settings=(), **options):
    invoke = action(request, response, max_follows=max_follows)
    return Shaping(service("export", needs, ["file"], invoke, **options), *others, **dict(settings))


def following(*others, after=100, **options):
    """A story whose export has been accepted, and waits to ask after its job."""
    story = export(*others, **options)
    story.start("export")
    story.respond({"follow": "/jobs/1", "after": after, "state": {"page": 1}}, 202)
    return story


class Shaping(Recovery):
    def respond(self, body=None, status=200, headers=None, attempt=None, secrets=()):
        attempt = attempt or self.take("export")
        answer = Answer(status, headers or {}, b"" if body is None else json.dumps(body).encode())
        self.report(
            attempt, answers.judge(attempt.call, url_of(attempt.call), answer, 100, Redactor(secrets), False)
        )
        return attempt

    @property
    def requests(self):
        return [
            f"{call.http.method} {url_of(call).removeprefix('http://127.0.0.1')}"
            for call in self.calls("export")
        ]

    @property
    def item(self):
        return self.items("export")[0]


def url_of(call):
    return contents.url(call, call.http.endpoint)
