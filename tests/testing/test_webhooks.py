"""What a Trigger makes of the requests that providers send, through the API in memory."""

import base64
import hmac
import json
import time
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest
from standardwebhooks import Webhook
from werkzeug.datastructures import Headers
from werkzeug.sansio.request import Request as Head

from argyll.api import senders
from argyll.model.definitions.triggers import Scheme
from argyll.model.errors import Unauthenticated
from argyll.sdk._client.exchanges import Request
from argyll.testing import Sandbox

FORM, JSON = "application/x-www-form-urlencoded", "application/json"
SECRET = "whsec_c2VjcmV0"
KEEP = {"id": "keep", "type": "wait", "wait": {"for": 0}, "attributes": {"seen": {"role": "required"}}}


class Hook:
    def __init__(self, scheme="token", seen="{body, text, binary}", **webhook):
        self.engine = Sandbox()
        self.define(scheme, seen, **webhook)

    def define(self, scheme="token", seen="1", **webhook):
        webhook |= {"scheme": scheme, "secret": "${ARGYLL_SECRET_HOOK}"}
        script = code(f'{{start: {{goals: ["keep"], inputs: {{seen: {seen}}}}}}}')
        bundle = {"steps": [KEEP], "triggers": [{"id": "h", "webhook": webhook, "script": script}]}
        self.defined = self.send(json.dumps(bundle), path="/engine/apply")

    def send(self, body, type=JSON, headers=(), method="POST", path="/hooks/h"):
        body = body.encode() if isinstance(body, str) else body
        request = Request(method, f"http://engine{path}", {"Content-Type": type, **dict(headers)}, body, 1, 1)
        return json.loads(self.engine._in_process.send(request).body)

    def seen(self, *arguments):
        path = f"/engine/flows/{self.send(*arguments)['flow_id']}"
        return self.send("", method="GET", path=path)["attributes"]["seen"][0]["value"]

    def flows(self, *deliveries):
        return len({self.send(body, JSON, headers)["flow_id"] for body, headers in deliveries})


def code(text):
    return {"language": "argyll", "script": text}


def part(value, headers=""):
    start = f'--b\r\nContent-Disposition: form-data; name="a"\r\n{headers}\r\n'
    return start.encode() + value + b"\r\n--b--\r\n"


def svix(body, at):
    signature = Webhook(SECRET).sign("m1", datetime.fromtimestamp(at, UTC), body)
    return {"svix-id": "m1", "svix-timestamp": str(at), "svix-signature": signature}


def slack(body, at):
    signature = hmac.digest(SECRET.encode(), f"v0:{at}:{body}".encode(), "sha256").hex()
    return {"X-Slack-Request-Timestamp": str(at), "X-Slack-Signature": f"v0={signature}"}


def shopify(body, at):
    signature = hmac.digest(SECRET.encode(), body.encode(), "sha256")
    return {"X-Shopify-Hmac-SHA256": base64.b64encode(signature).decode()}


@pytest.mark.parametrize(("scheme", "sign"), [("standard", svix), ("slack", slack), ("shopify", shopify)])
def test_a_signature_fits_only_its_own_body_and_time(scheme, sign):
    def check(body, at):
        head = Head("POST", "http", None, "", "/", b"", Headers(sign('"é"', at)), None)
        senders.check_head(head, Scheme(scheme), SECRET)
        senders.check_sender(head, Scheme(scheme), SECRET, body.encode(), now * 1000)

    now = int(time.time())
    check('"é"', now)
    for body, at in [('"e"', now)] + ([] if scheme == "shopify" else [('"é"', now - 400)]):
        with pytest.raises(Unauthenticated):
            check(body, at)


@pytest.mark.parametrize(
    ("sent", "type", "body"),
    [
        ("a=4+%80&a=%E9", f"{FORM}; charset=windows-1252", {"a": ["4 €", "é"]}),
        ("a=%80&charset=windows-1252", FORM, {"a": "€", "charset": "windows-1252"}),
        ("a=é&b", FORM, {"a": "é", "b": ""}),
        (part(b"\x80"), "multipart/form-data; boundary=b; charset=cp1252", {"a": "€"}),
        (
            part("茶".encode("shift_jis"), "Content-Type: text/plain; charset=Shift_JIS\r\n"),
            "multipart/form-data; boundary=b",
            {"a": "茶"},
        ),
        (b'["\xe9"]', f"{JSON}; charset=iso-8859-1", ["é"]),
        ('["é"]'.encode("utf-16"), "application/cloudevents+json", ["é"]),
        ('{"a": 1}', "text/plain", {"a": 1}),
        ("12", "text/plain", None),
        ('{"a": 1}\n', "application/x-ndjson", None),
    ],
)
def test_a_body_is_read_as_its_type_and_charset_say(sent, type, body):
    assert Hook().seen(sent, type)["body"] == body


def test_any_body_is_text_or_else_base64():
    hook = Hook()
    assert hook.seen(b"<a>\xe9</a>", "text/xml; charset=latin1") == {
        "body": None,
        "text": "<a>é</a>",
        "binary": False,
    }
    assert hook.seen(b"\xe9", "text/xml") == {"body": None, "text": "6Q==", "binary": True}


@pytest.mark.parametrize(
    ("form", "error"), [("a=%E9", "charset"), ("a&" * 10_000, "10,000")], ids=["bytes", "size"]
)
def test_a_form_that_cannot_be_read_whole_is_refused(form, error):
    assert error in Hook().send(form, FORM)["error"]


@pytest.mark.parametrize("scheme", ["github", "slack"])
def test_a_form_may_carry_json_as_its_payload(scheme):
    assert Hook(scheme).seen(urlencode({"payload": '{"a": "é+"}'}), FORM)["body"] == {"a": "é+"}


@pytest.mark.parametrize("scheme", ["slack", "token"])
def test_checks_of_the_url_are_answered_and_run_nothing(scheme):
    hook = Hook(scheme)
    assert hook.send('{"type": "url_verification", "challenge": "c"}') == {"challenge": "c"}
    assert hook.send("", method="GET") == hook.send("", method="HEAD") == {}
    assert hook.send("", method="GET", path="/hooks/other")["status"] == 404


@pytest.mark.parametrize(
    ("scheme", "name"), [("github", "X-GitHub-Delivery"), ("shopify", "X-Shopify-Webhook-Id")]
)
def test_a_delivery_counts_once_for_each_of_its_providers_ids(scheme, name):
    assert Hook(scheme).flows(("1", {name: "1"}), ("1", {name: "2"}), ("1", {name: "1"})) == 2


@pytest.mark.parametrize("scheme", ["stripe", "slack"])
def test_another_content_type_does_not_hide_a_signed_id(scheme):
    hook, body = Hook(scheme), '{"id": "e", "event_id": "e"}'
    assert len({hook.send(body, type)["flow_id"] for type in (JSON, FORM, "text/xml")}) == 1


def test_only_the_id_that_was_signed_counts():
    signed = {"svix-id": "m1", "svix-signature": "s"}
    assert Hook("standard").flows(("1", signed), ("1", signed | {"webhook-id": "m2"})) == 1


def test_with_a_token_each_providers_own_id_counts():
    deliveries = [
        ("1", {"X-Shopify-Webhook-Id": "a"}),
        ("1", {"X-GitHub-Delivery": "b"}),
        ("1", {"svix-id": "c", "svix-signature": "s"}),
        ('{"id": "d"}', {"Stripe-Signature": "s"}),
        ('{"type": "event_callback", "event_id": "e"}', {}),
    ]
    assert Hook().flows(*deliveries * 2) == 5


def test_a_script_may_pick_the_id():
    hook = Hook(delivery_id=code("body.sid"))
    assert hook.flows(*((json.dumps({"sid": sid}), {}) for sid in (7, 7, "x", None, None))) == 4


def test_tries_that_failed_for_want_of_an_id_are_replayed_as_one():
    hook = Hook(delivery_id=code("body"))
    assert all("delivery_id" in hook.send(f'{{"sid": 7, "try": {n}}}')["error"] for n in range(2))
    hook.define(delivery_id=code("body.sid"))
    assert hook.send("{}", path="/engine/triggers/h/replay") == {"replayed": 2, "failed": 0}
    hook.send('{"sid": 7}')
    assert len(hook.send("", method="GET", path="/engine/flows")["flows"]) == 1


@pytest.mark.parametrize(("scheme", "script"), [("github", "body.id"), ("token", "{")])
def test_a_script_for_the_id_is_checked_at_registration(scheme, script):
    assert "delivery_id" in Hook(scheme, delivery_id=code(script)).defined["error"]


def test_the_tries_of_a_failing_delivery_with_no_id_take_effect_once():
    hook = Hook(seen="1 / 0")
    for body in ['{"order": 1}'] * 3 + ['{"order": 2}'] * 2:
        hook.send(body)
    assert hook.send("", method="GET", path="/engine/triggers/h/failures")["count"] == 2
    hook.define()
    first = hook.send('{"order": 1}')["flow_id"]
    assert hook.send("{}", path="/engine/triggers/h/replay") == {"replayed": 1, "failed": 0}
    assert hook.send("", method="GET", path="/engine/flows")["count"] == 2
    assert hook.send('{"order": 1}')["flow_id"] != first
