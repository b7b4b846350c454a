"""Webhooks at the wire. The `standard` and `stripe` signatures are made by their makers' own packages."""

import gzip
import hmac
import json
import time
from datetime import UTC, datetime
from hashlib import sha256

import pytest
from standardwebhooks import Webhook
from stripe import WebhookSignature

from argyll.model.values.digests import digest
from tests.operations.scraping import scrape
from tests.support import Api
from tests.web.clients import HOOK_SECRET, refusal

BODY = json.dumps({"id": "evt_1", "order": "é"}, ensure_ascii=False)
SEND = '{signal: {name: "paid", key: body.order}}'
ECHO = '{start: {goals: ["keep"], inputs: {seen: {body, headers, query}}}}'
BEARER = {"Authorization": f"Bearer {HOOK_SECRET}"}
ZIPPED = BEARER | {"Content-Encoding": "gzip"}


def standard(body, age=0, secret=HOOK_SECRET):
    at = int(time.time()) - age
    signature = Webhook(secret).sign("msg_1", datetime.fromtimestamp(at, UTC), body)
    return {"webhook-id": "msg_1", "webhook-timestamp": str(at), "webhook-signature": f"v1,b2xk {signature}"}


def stripe(body, age=0, secret=HOOK_SECRET):
    at = int(time.time()) - age
    signature = WebhookSignature._compute_signature(f"{at}.{body}", secret)
    header = f"t={at},v1=0ld,v1={signature},v0=00"
    assert WebhookSignature.verify_header(body, header, secret)
    return {"Stripe-Signature": header}


def github(body, secret=HOOK_SECRET):
    signature = hmac.new(secret.encode(), body.encode(), "sha256").hexdigest()
    return {"X-Hub-Signature-256": f"sha256={signature}", "X-GitHub-Delivery": "d-1"}


def token(body, secret=HOOK_SECRET):
    return {"Authorization": f"Bearer {secret}", "Idempotency-Key": "k-1"}


def definition(id, scheme="token", script=SEND, secret="${ARGYLL_SECRET_HOOK}"):
    webhook = {"scheme": scheme, "secret": secret}
    return {"id": id, "webhook": webhook, "script": {"language": "argyll", "script": script}}


@pytest.fixture
def hook(admin):
    """Registers a Trigger, and gives the function that delivers to it with no API token."""

    def register(*arguments, **fields):
        keep = {
            "id": "keep",
            "type": "wait",
            "wait": {"for": 0},
            "attributes": {"seen": {"role": "required"}},
        }
        admin.register(keep, triggers=[definition(register.id, *arguments, **fields)])
        return lambda body, headers=BEARER, **options: Api(admin.url).post(
            f"/hooks/{register.id}",
            data=body.encode() if isinstance(body, str) else body,
            headers=headers,
            **options,
        )

    register.id = Api(admin.url).unique("hook")
    return register


def stored(admin):
    figures = scrape(admin)
    return figures["argyll_kept_signals"], figures["argyll_triggers_failed_total"]


def seen_by_script(admin, response):
    return admin.state(response.json()["flow_id"])["attributes"]["seen"][0]["value"]


@pytest.mark.parametrize("sign", [standard, stripe, github, token])
def test_only_the_holder_of_the_secret_is_heard_and_only_once(admin, hook, sign):
    deliver, (kept, failed) = hook(sign.__name__), stored(admin)
    garbled = [dict.fromkeys(sign(BODY), text) for text in ("ü", "t=,v1", "9" * 5000)]
    for headers in ({}, sign(BODY, secret="whsec_b3RoZXI="), *garbled):
        assert refusal(deliver(BODY, headers), 401)
    assert stored(admin) == (kept, failed)
    first, again = (deliver(BODY, sign(BODY)).json() for _ in range(2))
    assert admin.read(f"/engine/signals/{first['signal_id']}")["key"] == "é"
    assert (again, stored(admin)) == (first, (kept + 1, failed))


@pytest.mark.parametrize("sign", [standard, stripe, github])
def test_the_raw_bytes_are_checked_before_they_are_parsed(hook, sign):
    deliver = hook(sign.__name__)
    assert "signature" in refusal(deliver(BODY + " ", sign(BODY)), 401)
    assert "signature" in refusal(deliver("{", sign(BODY) | {"Content-Encoding": "gzip"}), 401)
    assert "JSON" in refusal(deliver("{", sign("{")), 400)


def test_a_delivery_with_no_id_is_known_again_by_a_hash_that_needs_the_secret(hook):
    deliver, headers = hook("github"), {"X-Hub-Signature-256": github(BODY)["X-Hub-Signature-256"]}
    first, again = (deliver(BODY, headers).json()["signal_id"] for _ in range(2))
    guess = digest(hook.id, sha256(BODY.encode()).hexdigest())[:32]
    assert first == again != f"{hook.id}-{guess}"


@pytest.mark.parametrize("sign", [standard, stripe])
def test_a_signature_counts_for_five_minutes_either_way(hook, sign):
    deliver = hook(sign.__name__)
    assert [deliver(BODY, sign(BODY, age)).status_code for age in (330, -330, 270)] == [401, 401, 200]


def test_the_script_sees_the_request_without_its_credentials(admin, hook):
    headers = BEARER | {"Cookie": "a=b", "X-Kind": "paid", "X-Original-Uri": f"/?token={HOOK_SECRET}"}
    response = hook(script=ECHO)(
        gzip.compress(BODY.encode()),
        headers | {"Content-Encoding": "gzip"},
        params={"token": HOOK_SECRET, "shop": "1"},
    )
    seen = seen_by_script(admin, response)
    assert (seen["body"], seen["query"], seen["headers"]["x-kind"]) == (
        json.loads(BODY),
        {"shop": "1"},
        "paid",
    )
    assert HOOK_SECRET not in str(seen) and not {"authorization", "cookie"} & seen["headers"].keys()


@pytest.mark.parametrize("files", [None, {"scan": b"left out"}])
def test_a_form_gives_its_fields(admin, hook, files):
    fields = {"note": "é\0", "sku": ["a", "b"], "empty": ""}
    response = hook(script=ECHO)(fields, {}, params={"token": HOOK_SECRET}, files=files)
    assert seen_by_script(admin, response)["body"] == fields


def test_what_is_oversized_or_malformed_is_refused_and_stores_nothing(admin, hook):
    deliver, before = hook(), stored(admin)
    assert "larger" in refusal(deliver(" " * 100_001), 413)
    for form in (
        "application/x-www-form-urlencoded",
        "multipart/form-data",
        "multipart/form-data; boundary=b",
    ):
        assert "Content-Type" in refusal(deliver(b"\xff", BEARER | {"Content-Type": form}), 400)
    assert "no webhook" in refusal(admin.post("/hooks/%00"), 404)
    assert stored(admin) == before


def test_a_failure_is_a_422_that_shows_on_the_trigger_until_it_is_mended(admin, hook):
    path, (kept, failed) = f"/engine/triggers/{hook.id}", stored(admin)
    error = refusal(hook(script='{start: {goals: ["ghost"]}}')(BODY, token(BODY)), 422)
    assert "ghost" in error and admin.read(path)["last_error"] == error
    assert admin.register(triggers=[admin.read(path)])["unchanged"]
    deliver = hook()
    assert "last_error" not in admin.read(path)
    assert deliver(BODY, token(BODY)).ok and stored(admin) == (kept + 1, failed + 1)


def test_a_script_may_do_nothing(hook):
    assert hook(script="null")("").json() == {}


def test_a_secret_that_is_not_set_is_a_503(hook):
    deliver = hook(secret="${ARGYLL_SECRET_UNSET}")
    assert "ARGYLL_SECRET_UNSET" in refusal(deliver(BODY, {"Authorization": "Bearer "}), 503)


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"webhook": {"scheme": "token", "secret": "hunter2"}}, "webhook.secret: must name"),
        ({"webhook": {"scheme": "token", "secret": "${DATABASE_URL}"}}, "webhook.secret: must name"),
        ({"webhook": {"scheme": "none", "secret": "${ARGYLL_SECRET_HOOK}"}}, "webhook.scheme"),
        ({"webhook": None}, "either webhook or events"),
        ({"events": {"types": ["flow_failed"]}}, "either webhook or events"),
        ({"webhook": None, "events": {"types": []}}, "events.types"),
        ({"webhook": None, "events": {"types": ["flow_started"]}}, "events.types"),
        ({"script": {"language": "argyll", "script": "{start"}}, "script: line 1"),
    ],
)
def test_a_mistake_in_a_trigger_is_refused_at_registration(admin, change, error):
    text = refusal(admin.post("/engine/triggers", definition("t") | change), 400)
    assert error in text and "hunter2" not in text


def test_refusals_are_counted_and_only_a_failure_is_kept_to_be_replayed(hook, admin):
    deliver, path = hook(script="1 / 0"), f"/engine/triggers/{hook.id}"
    answers = [deliver(BODY, {}), deliver("{"), deliver(gzip.compress(b" " * 11 * 2**20), ZIPPED)]
    assert [each.status_code for each in answers] == [401, 400, 413]
    for id in "aab":
        refusal(deliver(BODY, BEARER | {"Idempotency-Key": id}), 422)
    shown = admin.read(path)
    assert (shown["refused"]["count"], shown["refused"]["last_reason"]) == (3, refusal(answers[-1], 413))
    assert (shown["failures"], admin.register(triggers=[shown])["unchanged"]) == (2, [f"trigger/{hook.id}"])

    first = admin.read(f"{path}/failures", limit=1)
    second = admin.read(f"{path}/failures", cursor=first["next_cursor"])
    assert [(page["failures"][0]["id"], page["has_more"]) for page in (first, second)] == [("a", 1), ("b", 0)]
    deliver = hook(script=f"[{SEND}, null]")
    assert admin.post(f"{path}/replay", {"ids": ["b"]}).json() == {"replayed": 1, "failed": 0}
    sent, nothing = deliver(BODY, BEARER | {"Idempotency-Key": "a"}).json()["effects"]
    assert (list(sent), nothing, admin.read(f"{path}/failures")["count"]) == (["signal_id"], {}, 0)
