"""The Python blocks of a how-to are one program, and its text blocks are what that prints."""

import runpy
import sys
from contextlib import ExitStack
from functools import partialmethod

import pytest
import sqlalchemy as sql

import argyll.testing
from argyll.sdk import Client, Service, wait_for
from argyll.testing import Response, Sandbox, rehearse
from tests.docs.pages import ROOT, blocks

HOW_TO = ROOT / "docs/how-to"

# These need a terminal, files, a web app or a real engine, and have tests of their own.
FOLLOWED_ELSEWHERE = {
    "celery",
    "database",
    "fastapi-and-django",
    "moving",
    "new-version",
    "outage",
    "serving",
    "testing",
}
PROGRAMS = sorted({page.stem for page in HOW_TO.glob("*.md")} - FOLLOWED_ELSEWHERE)


def run(name):
    """Gives the program's variables."""
    exec("".join(blocks(HOW_TO / f"{name}.md", "python")), variables := {"__name__": name})
    return variables


@pytest.mark.parametrize("by_runner", [False, True], ids=["as written", "by a runner"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_program_prints_what_its_page_shows_and_needs_no_attention(name, by_runner, capsys, monkeypatch):
    engines = []

    def sandbox(definitions, **options):
        engines.append(engine := Sandbox(definitions, **options))
        if by_runner and isinstance(definitions, Service):
            runners.enter_context(definitions.working(client=engine))
        return engine

    monkeypatch.setattr(argyll.testing, "Sandbox", sandbox)
    with ExitStack() as runners:
        run(name)

    assert capsys.readouterr().out == "".join(blocks(HOW_TO / f"{name}.md", "text")) != ""
    flows = [flow for engine in engines for flow in engine.flows()]
    assert flows
    assert [flow.id for flow in flows if flow.attention or flow.status == "active"] == []


def test_the_saga_does_the_same_with_a_runner_and_a_real_engine(api, capsys, monkeypatch):
    with Client(api.url, token="") as client, ExitStack() as runners:
        monkeypatch.setattr(
            argyll.testing, "Sandbox", lambda shop: runners.enter_context(shop.working(client=client))
        )
        run("saga")
    assert capsys.readouterr().out == "".join(blocks(HOW_TO / "saga.md", "text"))


def test_the_mounted_app_answers_the_call_that_its_definition_describes_and_no_stranger(monkeypatch):
    monkeypatch.setenv("ARGYLL_SECRET_SHOP", "s3")
    engine = Sandbox()
    monkeypatch.setattr(Service, "register", partialmethod(Service.register, client=engine))
    exec(*blocks(HOW_TO / "serving.md", "python"), page := {"__name__": "__main__"})
    engine.stub("quote", {"price": 0})
    engine.run("quote", {"kilos": 3})
    sent = engine.calls[0].request

    def post(secret):
        headers = {name: text.replace("ARGYLL_SECRET_SHOP", secret) for name, text in sent.headers.items()}
        return page["app"].test_client().post(sent.url, json=sent.json, headers=headers)

    assert (post("s3").json, post("a guess").status_code) == ({"price": 36}, 401)


def test_a_refund_that_fails_after_it_was_pending_is_listed():
    engine = run("payment-api")["engine"]
    refunds = [Response(200, {"id": "re_2", "status": each}) for each in ("pending", "failed")]
    engine.stub("charge", undo=refunds)
    assert [each.kind for each in engine.run("ship", {"order": "B", "cents": 1}).attention] == ["not_undone"]


def test_a_declined_card_fails_with_the_providers_words():
    engine = run("payment-api")["engine"]
    engine.stub("charge", Response(402, {"error": {"message": "Your card was declined."}}))
    flow = engine.run("ship", {"order": "B", "cents": 1})
    assert ("Your card was declined." in flow.error, flow.attention) == (True, [])


def test_a_job_that_fails_after_a_503_was_started_once():
    engine = run("polling")["engine"]
    engine.calls.clear()
    accepted = Response(202, headers={"Location": "/jobs/8"})
    engine.stub("export", accepted, Response(503), Response(200, {"status": "failed", "reason": "no data"}))
    assert engine.run("export", {"month": "1970-01"}).error == "step export failed: no data"
    assert [call.request.method for call in engine.calls] == ["POST", "GET", "GET"]


def test_only_the_page_that_failed_is_read_again():
    first = {"customer": "Smith & Sons", "status": "open"}
    second = first | {"cursor": "aW4+Mg=="}
    assert [call.request.query for call in run("polling")["billing"].calls] == [first, second, second]


def test_the_webhook_drops_an_event_of_another_type():
    page = run("webhook")
    other = page["event"] | {"id": "evt_2", "type": "payment_intent.created"}
    assert page["engine"].request("POST", "/hooks/stripe", other) == {}


def test_a_shipment_in_doubt_pages_urgently(capsys):
    engine = run("failures")["engine"]
    engine.stub("ship", TimeoutError)
    engine.run("ship", id="order-56", tags=["order"])
    assert "URGENT order-56 in_doubt\n" in capsys.readouterr().out


def test_the_feed_of_stock_is_exact_through_a_cancel_and_retries():
    page = run("stock")
    engine = page["engine"]
    engine.run("receive", {"sku": "teapot", "count": 2})
    engine.cancel(page["order"]("di", "teapot", 3))
    retries = [engine.retry(name) for name in ("cy", "di")]
    for name in ("cy", "di"):
        engine.signal("paid", name)
    assert [engine.wait(each).code for each in retries] == [None, "refused"]
    assert engine.feeds.state("stock", "teapot").value == 1


def test_the_feed_of_stock_is_exact_whatever_befalls_a_call():
    page, engines = run("stock"), []

    def pay(engine):
        engines.append(engine)
        engine.run("receive", {"sku": "teapot", "count": 3})
        engine.signal("paid", "ann")

    def is_exact(flow):
        return engines[-1].feeds.state("stock", "teapot").value == (1 if flow.status == "completed" else 3)

    order = {"order": "ann", "sku": "teapot", "count": 2}
    assert rehearse(page["shop"], "paid", order, setup=pay, check=is_exact, strict=True).runs > 5


def test_stock_in_the_database_is_exact_while_orders_wait_side_by_side(
    empty_database_url, tmp_path, monkeypatch
):
    """The advice of stock.md for long waits, with the Steps of database.md."""
    monkeypatch.setenv("ARGYLL_SECRET_SHOP_DB", empty_database_url)
    tables_source, steps_source, _ = blocks(HOW_TO / "database.md", "python")
    (tmp_path / "tables.py").write_text(tables_source)
    (tmp_path / "steps.py").write_text(steps_source)
    monkeypatch.syspath_prepend(tmp_path)
    reserve = runpy.run_path(str(tmp_path / "steps.py"))["reserve"]
    tables = sys.modules.pop("tables")
    database = sql.create_engine(tables.url, poolclass=sql.NullPool)
    tables.Base.metadata.create_all(database)
    with database.begin() as connection:
        connection.execute(sql.insert(tables.Stock), {"sku": "tea", "left": 3})
        connection.execute(sql.insert(tables.Order), [{"sku": "tea", "country": "NZ"}] * 4)

    def left():
        with database.connect() as connection:
            return connection.scalar(sql.select(tables.Stock.left))

    engine = Sandbox(Service(reserve, wait_for("paid", "{order_id}", after=reserve, timeout=86400)))
    paying, cancelled, silent, fourth = (engine.start("paid", {"order_id": id}) for id in (1, 2, 3, 4))
    assert (len(list(engine.waits())), engine.state(fourth).code, left()) == (3, "refused", 0)

    engine.signal("paid", 1)
    engine.cancel(cancelled)
    assert [engine.wait(each).code for each in (paying, cancelled, silent)] == [None, "cancelled", "expired"]
    assert left() == 2

    engine.signal("paid", 3)
    assert (engine.wait(engine.retry(silent)).status, left()) == ("completed", 1)
    assert list(engine.flows(attention=True)) == []
    engine.at(0, tables.database.dispose)  # on the loop that opened its connections
    engine.advance()
