"""Encryption keys: one that is missing, a value that has been altered, and moving to a new key."""

import pytest
from click.testing import CliRunner

from argyll.cli import main
from tests.support import Stack, problem, until
from tests.support.definitions import NO_RETRY
from tests.support.keys import KEY, OTHER_KEY
from tests.web.clients import refusal

CARD = {"card": {"role": "required", "sensitive": True}}


@pytest.fixture
def stack():
    with Stack("web", ARGYLL_ENCRYPTION_KEYS=KEY) as running:
        yield running


def restart(stack, kind, keys):
    if kind in stack.processes:
        stack.kill(kind)
    stack.start(kind, ARGYLL_ENCRYPTION_KEYS=keys)


def sql(stack, statement):
    with stack.connect() as connection:
        connection.execute(statement)


def rekey(stack, keys):
    environ = {"DATABASE_URL": stack.database_url, "ARGYLL_ENCRYPTION_KEYS": keys}
    return CliRunner().invoke(main, ["rekey"], env=environ, catch_exceptions=False)


def awaited(api, flow_id):
    def texts():
        waits = api.state(flow_id)["executions"]["charge"].get("waiting_for", ())
        return [each["text"] for each in waits if each["kind"] == "encryption_key"]

    return until(texts)[0]


def test_work_waits_for_its_key_or_an_altered_value_and_says_so(stack, service):
    api = stack.api
    api.register(service.step("charge", attributes=CARD, work_config=NO_RETRY), service.step("plain"))
    for id in ("sound", "altered"):
        api.start("charge", {"id": id}, card="5105")
    sql(
        stack,
        "UPDATE flow_state SET records = regexp_replace(records, '!.{9}', '\\&AAAA', 'g')"
        " WHERE id = 'altered'",
    )
    restart(stack, "worker", OTHER_KEY)
    assert "missing from ARGYLL_ENCRYPTION_KEYS" in awaited(api, "sound")
    assert "missing from ARGYLL_ENCRYPTION_KEYS" in stack.logs("worker")
    assert api.run("plain")["status"] == "completed" and not service.calls("/charge")

    restart(stack, "worker", f"{OTHER_KEY},{KEY}")
    assert api.deactivated("sound")["status"] == "completed"
    until(lambda: "fails to decrypt" in awaited(api, "altered"))
    moved = rekey(stack, f"{OTHER_KEY},{KEY}")
    assert (moved.exit_code, moved.stdout) == (1, "Moved 1 flow to the first key.\n")
    assert "Not moved: flow 'altered'" in moved.stderr

    restart(stack, "web", "")
    assert "openssl rand" in refusal(api.post("/engine/steps", service.step("new", attributes=CARD)), 400)
    assert "openssl rand" in refusal(
        api.post("/engine/flows", {"goals": ["charge"], "inputs": {"card": 1}}), 503
    )
    assert api.delete("/engine/flows/sound").ok


def test_after_a_rekey_everything_goes_on_without_the_old_key(stack, service):
    api, many = stack.api, [f"card-{n}" for n in range(40)]
    gate = {"id": "gate", "type": "wait", "wait": {"signal": "go"}, "attributes": {"pin": {"role": "output"}}}
    api.register(
        service.step("charge", problem(503), {}, attributes=CARD, work_config=NO_RETRY),
        service.step("wide", attributes={"card": CARD["card"] | {"required": {"for_each": True}}}),
        service.step("vault", mode="async", attributes={"token": {"role": "output", "sensitive": True}}),
        {
            "id": "outer",
            "type": "flow",
            "flow": {"goals": ["vault"]},
            "attributes": {"token": {"role": "output"}},
        },
        gate,
    )
    stack.start("worker")
    api.run("charge", {"id": "failed"}, card="5105")
    api.run("wide", {"id": "wide"}, card=many)
    api.start("outer", {"id": "parent"})
    [call] = until(lambda: service.calls("/vault"))
    stack.terminate("worker")
    call.call_back({"token": "tok-1"})  # its report stays unread
    api.post("/engine/flows/failed/retry", {"id": "retry"})
    signal = {"id": "s", "name": "go", "key": "waiting", "values": {"pin": "1234"}}
    api.post("/engine/signals", signal)

    assert (
        rekey(stack, f"{OTHER_KEY},{KEY}").stdout == "Moved 5 flows, 1 letter, 1 signal to the first key.\n"
    )
    assert rekey(stack, f"{OTHER_KEY},{KEY}").stdout.startswith("Everything is under the first key.")
    for kind in ("web", "worker"):
        restart(stack, kind, OTHER_KEY)

    api.start("charge", {"id": "failed"}, card="5105")
    refusal(api.post("/engine/flows", {"id": "failed", "goals": ["charge"], "inputs": {"card": "0"}}), 409)
    assert api.post("/engine/signals", signal).status_code == 201
    refusal(api.post("/engine/signals", signal | {"values": {}}), 409)
    assert api.run("gate", {"id": "waiting"})["result"] == {"pin": "1234"}
    assert api.deactivated("retry")["status"] == api.deactivated("parent")["status"] == "completed"
    first, second = service.calls("/charge")
    assert (second.token, second.json) == (first.token, first.json)
    assert api.read("/engine/flows/parent", reveal="true")["result"] == {"token": "tok-1"}
    assert api.read("/engine/flows/wide", reveal="true")["executions"]["wide"]["inputs"] == {"card": many}


def test_the_options_of_a_batch_are_encrypted_and_it_waits_for_their_key(stack, service):
    def stored():
        with stack.connect() as connection:
            return str(connection.execute("SELECT batch::text FROM batch").fetchall())

    api = stack.api
    api.register(service.step("charge", attributes=CARD))
    api.start("charge", {"id": "order"}, card="5105 1051")
    api.post("/engine/flows/order/cancel")
    request = {"action": "retry", "filter": {"cancelled": True}, "options": {"inputs": {"card": "4242 4242"}}}
    assert api.post("/engine/batches", request | {"id": "b"}).json()["matched"] == 1
    assert "4242 4242" not in stored()

    assert rekey(stack, f"{OTHER_KEY},{KEY}").stdout == "Moved 1 flow, 1 batch to the first key.\n"
    stack.start("worker")
    until(lambda: "missing from ARGYLL_ENCRYPTION_KEYS" in api.read("/engine/batches/b").get("error", ""))
    restart(stack, "worker", OTHER_KEY)

    assert until(lambda: service.calls("/charge"), 60)[0].json == {"card": "4242 4242"}
    until(lambda: api.read("/engine/batches/b")["status"] == "finished")
    assert "!" not in stored()


def test_a_failed_delivery_is_encrypted_and_can_be_replayed_after_a_rekey():
    def hook(script):
        webhook = {"scheme": "token", "secret": "${ARGYLL_SECRET_HOOK}"}
        return {"id": "hook", "webhook": webhook, "script": {"language": "argyll", "script": script}}

    with Stack("web", ARGYLL_ENCRYPTION_KEYS=KEY, ARGYLL_SECRET_HOOK="hook-secret") as stack:
        stack.api.register(triggers=[hook("1 / 0")])
        refusal(stack.api.post("/hooks/hook?token=hook-secret", {"card": "4242 4242"}), 422)
        with stack.connect() as connection:
            [(row,)] = connection.execute("SELECT trigger_failure::text FROM trigger_failure")
        assert "4242 4242" not in row
        assert rekey(stack, f"{OTHER_KEY},{KEY}").stdout == "Moved 1 failure to the first key.\n"
        restart(stack, "web", OTHER_KEY)
        stack.api.register(triggers=[hook('{signal: {id: "s", name: "go", key: body.card}}')])
        assert stack.api.post("/engine/triggers/hook/replay").json()["replayed"] == 1
        assert stack.api.read("/engine/signals/s")["key"] == "4242 4242"


def test_a_rekey_reaches_every_namespace():
    with Stack("web", ARGYLL_ENCRYPTION_KEYS=KEY) as stack:
        stack.api.post("/engine/namespaces", {"id": "billing"})
        stack.api.post("/ns/billing/engine/signals", {"id": "s", "name": "go", "key": 1})
        assert rekey(stack, f"{OTHER_KEY},{KEY}").stdout == "Moved 1 signal to the first key.\n"
        restart(stack, "web", OTHER_KEY)
        assert stack.api.read("/ns/billing/engine/signals/s")["status"] == "kept"
