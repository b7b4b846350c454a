"""What `argyll dev --example` does: it opens the shop, runs some orders through it, and says what to try."""

import json
import logging
import secrets
import shlex
import shutil
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from time import monotonic, sleep

import psycopg
import requests
import sqlalchemy as sql
from flask import Flask
from werkzeug.serving import make_server

from argyll.cli.views import screen, story
from argyll.example import billing, database, orders
from argyll.example.app import app
from argyll.example.providers import DECLINED_CARD, NEVER_REACHED, REFUSED_ONCE, PaymentApi
from argyll.example.shop import DATABASE_VARIABLE, create_shop
from argyll.local.process import LOOPBACK, LocalError
from argyll.local.stack import LocalStack
from argyll.model.values.json import Json
from argyll.sdk import ArgyllError, Client, Flow

_SCHEMA = "example_shop"
_PRICES_AND_STOCK = {"teapot": (40, 10_000), "kettle": (25, 10_000), "piano": (900, 10_000), "vase": (15, 2)}
_CARDS = {"ann": "visa", "bob": DECLINED_CARD}
_FLOW_SECONDS = 60
_USUAL_URL = "http://127.0.0.1:8080"


def settings(database_url: str) -> dict[str, str]:
    """The shop's tables are in a schema of the engine's database."""
    joint = "&" if "?" in database_url else "?"
    return {DATABASE_VARIABLE: f"{database_url}{joint}options=-csearch_path%3D{_SCHEMA}"}


def give(stack: LocalStack, data: Path, running: ExitStack) -> None:
    """The shop stays open until `running` ends."""
    tokens = stack.settings.tokens
    strongest = max(tokens, key=lambda token: tokens[token].role, default="")
    logging.basicConfig(filename=stack.logs / "shop.log", level=logging.INFO)
    (outage := data / "payments-down").unlink(missing_ok=True)
    try:
        running.enter_context(_shop_database(stack.database_url))
        shop = create_shop(running.enter_context(served(PaymentApi(outage.exists).app)))
        client = running.enter_context(Client(stack.url, strongest))
        running.enter_context(shop.working(client=client, feeds="keep"))
        tour = _Tour(stack, client, running.enter_context(served(app)))
        failed = tour.show_orders()
        tour.show_billing()
    except (ArgyllError, requests.RequestException, sql.exc.DBAPIError) as error:
        raise LocalError(f"the example stopped: {error}") from error
    tour.suggest(failed, outage)


@contextmanager
def _shop_database(url: str) -> Iterator[None]:
    """Each start fills the shelves again."""
    address = settings(url)[DATABASE_VARIABLE]
    engine = sql.create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(address))
    try:
        with engine.begin() as connection:
            connection.execute(sql.schema.CreateSchema(_SCHEMA, if_not_exists=True))
        database.connect(engine)
        with database.Sessions.begin() as session:
            for sku, (price, in_stock) in _PRICES_AND_STOCK.items():
                session.merge(database.Product(sku=sku, price=price, in_stock=in_stock))
            for id, card in _CARDS.items():
                session.merge(database.Subscriber(id=id, card=card, fee=9, is_suspended=False))
        yield
    finally:
        engine.dispose()


@contextmanager
def served(app: Flask) -> Iterator[str]:
    server = make_server(LOOPBACK, 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
    try:
        yield f"http://{LOOPBACK}:{server.port}"
    finally:
        server.shutdown()


class _Tour:
    def __init__(self, stack: LocalStack, client: Client, shop_url: str) -> None:
        self._stack = stack
        self._client = client
        self._shop_url = shop_url

    def show_orders(self) -> str:
        """Returns the id of the order that was rolled back."""
        screen.say()
        screen.say(
            f"The shop is open. Each order names one Goal, {orders.ship.id}, and Argyll plans the rest."
        )
        before = self._client.feeds.state(orders.revenue).value
        _announce("A teapot for 40, to Oban.", "The carrier is busy at first, so it is asked again.")
        self._tell(self._order("teapot"))
        _announce(f"A kettle for 25, to {NEVER_REACHED}.", "It can't be shipped, so the rest is undone.")
        self._tell(failed := self._order("kettle", destination=NEVER_REACHED))
        after = self._client.feeds.state(orders.revenue).value
        screen.say()
        screen.say(f"The revenue Feed went from {before} to {after}: it counts only the charges that stood.")

        _announce("Three vases.", "The shop's database has too few.")
        self._tell(self._order("vase", quantity=3))
        _announce("A piano for 900.", "It waits for a manager's approval, for up to three days.")
        piano = self._order("piano")
        self._until(lambda: list(self._client.waits(key=piano)))
        screen.say("The manager answers: ", (f"argyll signal approve-order {piano} approved=true", "cyan"))
        self._client.signal("approve-order", piano, {"approved": True})
        self._tell(piano)
        return failed

    def show_billing(self) -> None:
        now = datetime.now(UTC)
        _announce("This month's fees.", "A schedule starts a Flow for each subscriber on the first.")
        self._ended(self._client.start(billing.bill_all, {"tick": now}))
        screen.say(
            f"Ann pays in bill-{now:%Y-%m}-ann. Bob's card has expired, so bill-{now:%Y-%m}-bob asks him"
        )
        screen.say("for another, and keeps trying for a week.")

    def suggest(self, failed: str, outage: Path) -> None:
        argyll, switch = _command_name(), shlex.quote(str(outage))
        late, large = (f"order-{secrets.token_hex(3)}" for _ in range(2))
        run = f"{argyll} run {orders.ship.id}"
        suggestions = {
            "See why the kettle was not shipped": [f"{argyll} show {failed}"],
            "Place an order that fails once, and give it another go": [
                f"{run} order_id={late} sku=teapot amount=40 destination={REFUSED_ONCE} --id {late}",
                f"{argyll} retry {late}",
            ],
            "Place a large one, see it wait in the console, and approve it": [
                f"{run} order_id={large} sku=piano amount=900 destination=Oban --no-wait",
                f"{argyll} signal approve-order {large} approved=true",
            ],
            "Check out as a customer": [self._curl("/orders", sku="teapot", destination="Oban")],
            "Give Bob a new card": [self._curl("/subscribers/bob/card", card="visa")],
            "Take the payment API down, and bring it up again": [f"touch {switch}", f"rm {switch}"],
        }
        screen.say()
        screen.say(("Try these in another terminal:", "bold"))
        if self._stack.url != _USUAL_URL:
            screen.say((f"  export ARGYLL_URL={self._stack.url}", "cyan"))
        for purpose, commands in suggestions.items():
            screen.say((f"  # {purpose}", "dim"))
            for command in commands:
                screen.say((f"  {command}", "cyan"))

    def _curl(self, path: str, **body: str) -> str:
        return shlex.join(["curl", self._shop_url + path, "-d", json.dumps(body)])

    def _order(self, sku: str, **more: Json) -> str:
        basket = {"sku": sku, "destination": "Oban", **more}
        answer = requests.post(f"{self._shop_url}/orders", json=basket, timeout=_FLOW_SECONDS)
        answer.raise_for_status()
        return str(answer.json()["order_id"])

    def _tell(self, flow_id: str) -> None:
        flow = self._ended(flow_id)
        story.tell(self._client.events(flow_id))
        story.print_outcome(flow)

    def _ended(self, flow_id: str) -> Flow:
        """A Flow that is still in the outbox is not listed yet."""
        self._until(lambda: list(self._client.flows(id_prefix=flow_id, statuses=["completed", "failed"])))
        return self._client.state(flow_id)

    def _until(self, has_happened: Callable[[], object]) -> None:
        deadline = monotonic() + _FLOW_SECONDS
        while not has_happened():
            self._stack.check()
            if monotonic() > deadline:
                raise LocalError(
                    f"the example stopped: a Flow took too long. See the logs in {self._stack.logs}"
                )
            sleep(0.05)


def _announce(order: str, moral: str) -> None:
    screen.say()
    screen.say((f"{order} ", "bold"), moral)


def _command_name() -> str:
    """As the user must type it, which under `make run` is a path."""
    return "argyll" if shutil.which("argyll") == sys.argv[0] else shlex.quote(sys.argv[0])
