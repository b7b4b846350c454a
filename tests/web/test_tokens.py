"""The tokens that admins make."""

import time
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from argyll.engine.tokens import Tokens
from argyll.model.operations.access import AccessRole
from argyll.sdk import Client, EngineError
from argyll.store.memory.store import MemoryStore
from argyll.testing import Sandbox
from tests.support import Api, Stack, until
from tests.support.proxy import PostgresProxy
from tests.web.clients import Socket, refusal

ROOT = "root-token"


@pytest.fixture(scope="module")
def engine():
    """Its second web process reaches Postgres through a proxy."""
    with (
        Stack("web", ARGYLL_AUTH=None, ARGYLL_API_TOKENS=f"ops=admin:{ROOT}") as stack,
        PostgresProxy(stack.database_url) as stack.proxy,
    ):
        stack.start("web", "other", DATABASE_URL=stack.proxy.url)
        yield stack


@pytest.fixture
def root(engine):
    with Client(engine.url, ROOT) as client:
        yield client
        for token in client.tokens.list():
            client.tokens.delete(token.name)


def status_with(url, token):
    return Api(url, token).get("/engine/access").status_code


def test_a_new_token_is_good_at_once_in_every_process_and_is_kept_nowhere(engine, root):
    for name in ("first", "second"):
        made = root.tokens.create(name, "approver", groups=["legal", "Finance team", "legal"])
        for web in ("web", "other"):
            assert Api(engine.url_of(web), made.token).read("/engine/access") == {
                "name": name,
                "role": "approver",
                "groups": ["Finance team", "legal"],
                "namespaces": ["default"],
            }
    until(lambda: all(each.last_used for each in root.tokens.list()))
    with engine.connect() as connection:
        rows = connection.execute("SELECT all_token::text FROM all_token").fetchall()
    kept = f"{rows} {root.request('GET', '/engine/tokens')} {engine.logs()}"
    assert len(rows) == 2 and made.token[20:40] not in kept and made.token[20:40].encode().hex() not in kept


@pytest.mark.parametrize(
    ("fields", "status", "words"),
    [
        ({"name": "taken"}, 409, "named 'taken' already"),
        ({"name": "ops"}, 409, "a root token is named 'ops'"),
        ({"name": "schedule/nightly"}, 400, "name"),
        ({"role": "root"}, 400, "must be one of approver, reader, operator, runner, admin"),
        ({"groups": ["a\x00"]}, 400, "printable"),
        ({"groups": "finance"}, 400, "must be a list"),
        ({"expires_at": "2020-01-01T00:00:00Z"}, 400, "has passed"),
        ({"expires": "2999-01-01T00:00:00Z"}, 400, "expires"),
    ],
)
def test_a_bad_request_makes_no_token(engine, root, fields, status, words):
    root.tokens.create("taken", "reader")
    answer = Api(engine.url, ROOT).post("/engine/tokens", {"name": "new", "role": "reader"} | fields)
    assert words in refusal(answer, status)
    assert [each.name for each in root.tokens.list()] == ["taken"]


@pytest.mark.parametrize("ending", ["revoked", "expired"])
def test_a_token_that_ends_is_refused_and_loses_what_it_holds_open(engine, root, ending):
    root.steps.register({"id": "job", "type": "runner"})
    expires_at = datetime.now(UTC) + timedelta(seconds=5) if ending == "expired" else None
    token = root.tokens.create("app", "runner", expires_at=expires_at).token
    app = Api(url := engine.url_of("other"), token)
    with (
        Socket(url, header=[f"Authorization: Bearer {token}"]) as socket,
        Socket(url, header=[f"Authorization: Bearer {ROOT}"]) as bystander,
        ThreadPoolExecutor() as threads,
    ):
        ask = {"runner": ending, "steps": ["job"], "room": 1, "wait": 25_000}
        asking = threads.submit(app.post, "/engine/work", ask)
        until(lambda: ending in str(root.request("GET", "/engine/cluster")["runners"]))
        assert socket.subscribe(["flow", "quiet"]) == []  # so that no event comes before the close
        if ending == "revoked":
            root.tokens.delete("app")

        assert socket.raw.recv_data()[1][:2] == (1008).to_bytes(2)
        assert asking.result(timeout=4).json()["work"] == []
        assert refusal(app.get("/engine/steps"), 401) == "the token is not valid"
        assert bystander.subscribe() == []


def test_a_token_is_good_only_in_its_namespace_and_goes_with_it(engine, root):
    for id in ("billing", "shipping"):
        assert engine.api.post("/engine/namespaces", {"id": id}).ok
    with Client(billing := f"{engine.url}/ns/billing", ROOT) as client:
        token = client.tokens.create("lead", "admin").token
        assert client.access().namespaces == ["billing", "default", "shipping"]
    assert Api(billing, token).read("/engine/access")["namespaces"] == ["billing"]
    elsewhere = [Api(engine.url + prefix, token) for prefix in ("", "/ns/shipping", "/ns/nowhere", "/ns/*")]
    told = {refusal(each.get("/engine/tokens"), 403) for each in elsewhere}
    assert (told, root.tokens.list()) == ({"the token has no role in this namespace, only in: billing"}, [])
    assert refusal(Api(billing, token).post("/engine/namespaces", {"id": "mine"}), 403)

    for id in ("billing", "shipping"):
        assert engine.api.delete(f"/engine/namespaces/{id}").ok
    until(lambda: status_with(billing, token) == 401)


def test_a_process_that_has_been_idle_does_not_go_by_what_it_read_before(engine, root):
    token = root.tokens.create("app", "reader").token
    assert status_with(engine.url_of("other"), token) == 200
    time.sleep(0.3)
    root.tokens.delete("app")
    time.sleep(3)
    assert status_with(engine.url_of("other"), token) == 401


def test_no_try_costs_a_query(engine, root):
    good, revoked = (root.tokens.create(name, "reader").token for name in ("good", "revoked"))
    root.tokens.delete("revoked")
    elsewhere = Tokens(MemoryStore(1_700_000_000_000))
    bad = [elsewhere.create(f"n{n}", AccessRole.ADMIN)[1] for n in range(30)]
    bad += [f"{good[:30]}{n:06x}{good[36:]}" for n in range(30)] + [revoked] * 30
    bad += [good[:-1], good.upper(), "a.b.c", b64encode(good.encode()).decode()]

    url, began, before = engine.url_of("other"), time.monotonic(), engine.proxy.requests
    assert {status_with(url, token) for token in bad} == {401}
    assert all(Api(url, good).get("/engine/defaults").ok for _ in range(30))
    assert 0 < engine.proxy.requests - before <= 15 + 5 * (time.monotonic() - began)


def test_without_postgres_a_token_is_neither_believed_nor_called_bad(engine, root):
    token = root.tokens.create("app", "reader").token
    assert status_with(engine.url, token) == 200
    engine.crash_postgres()
    try:
        until(lambda: Api(engine.url, token).get("/openapi.json").status_code == 503)
        assert Api(engine.url, ROOT).get("/openapi.json").ok
    finally:
        engine.start("postgres")
    until(lambda: status_with(engine.url, token) == 200)


def test_no_token_is_made_while_access_control_is_off(api):
    answer = api.post("/engine/tokens", {"name": "planted", "role": "admin"})
    assert "access control is off" in refusal(answer, 409)
    assert api.read("/engine/tokens")["tokens"] == []


def test_a_sandbox_keeps_tokens_too():
    engine = Sandbox()
    assert engine.tokens.create("app", "runner", groups="shop").token.startswith("argyll_")
    assert [(each.name, each.role, each.groups) for each in engine.tokens.list()] == [
        ("app", "runner", ["shop"])
    ]
    engine.tokens.delete("app")
    with pytest.raises(EngineError, match="no token named 'app'"):
        engine.tokens.delete("app")


def test_a_batch_acts_as_its_caller_in_its_namespace_until_its_token_is_revoked(engine, root):
    root.request("POST", "/engine/namespaces", {"id": "shop"})
    admin = Client(f"{engine.url}/ns/shop", ROOT)
    admin.apply(steps=[{"id": "ask", "type": "wait", "wait": {"signal": "answer"}}])
    ids = [admin.start("ask", id=f"order-{n}") for n in range(2)]
    kept, revoked = (
        Client(admin.url, admin.tokens.create(name, "operator").token) for name in ("ann", "bob")
    )
    with pytest.raises(EngineError, match="needs the role admin"):
        kept.batches.start("erase", goals="ask")
    started = [
        each.batches.start("cancel", id_prefix=id) for each, id in zip((kept, revoked), ids, strict=True)
    ]
    admin.tokens.delete("bob")
    admin.tokens.create("bob", "operator")

    engine.start("worker")
    finished, stopped = (admin.batches.wait(id, timeout=60) for id in started)
    engine.terminate("worker")

    assert (finished.status, finished.actor, list(root.batches.list())) == ("finished", "ann", [])
    assert [each.data["actor"] for each in admin.events(ids[0]) if each.type == "flow_failed"] == ["ann"]
    assert (stopped.status, stopped.done, admin.status(ids[1])) == ("stopped", 0, "active")
    assert stopped.error == "the token 'bob', which started it, has been revoked"
    for name in ("ann", "bob"):
        admin.tokens.delete(name)
