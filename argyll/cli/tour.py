"""What `argyll dev --example` shows: some orders run through the shop, and what to try next."""

import json
import logging
import secrets
import shlex
import shutil
import sys
from contextlib import ExitStack, suppress

from argyll.cli.views import screen, story
from argyll.example.shop import NEVER_REACHED, REFUSED_ONCE, shop
from argyll.local.process import LocalError
from argyll.local.stack import LocalStack
from argyll.model.values.json import Json
from argyll.sdk import ArgyllError, Client, Flow, StillActive

_GOAL = "ship-order"
_OFFER_GOAL = "ship-offer"
_DELIVERY = 20
_FLOW_SECONDS = 60
_USUAL_URL = "http://127.0.0.1:8080"


def give_tour(stack: LocalStack, running: ExitStack) -> None:
    """The shop stays open until `running` ends."""
    tokens = stack.settings.tokens
    strongest = max(tokens, key=lambda token: tokens[token].role, default="")
    logging.getLogger("argyll.sdk").addHandler(logging.FileHandler(stack.logs / "shop.log"))
    try:
        client = running.enter_context(Client(stack.url, strongest))
        running.enter_context(shop.working(client=client, feeds="keep"))
        failed = _show_orders(client, stack)
    except ArgyllError as error:
        raise LocalError(f"the example stopped: {error}") from error
    _suggest(stack.url, failed)


def _show_orders(client: Client, stack: LocalStack) -> str:
    """Returns the id of the order that failed."""
    screen.say()
    screen.say(f"A small shop is open. Each order names one goal, {_GOAL}, and Argyll plans the rest.")
    before = client.feeds.state("revenue").value
    _announce("A teapot for 40, to Oban.", "The carrier is busy at first, so it is asked again.")
    _tell(client, stack, _order(client, stack, "teapot", amount=40))
    _announce(f"A kettle for 25, to {NEVER_REACHED}.", "It can't be shipped, so the rest is undone.")
    _tell(client, stack, failed := _order(client, stack, "kettle", amount=25, destination=NEVER_REACHED))
    after = client.feeds.state("revenue").value
    screen.say()
    screen.say(f"The revenue Feed went from {before} to {after}: it counts only the charges that stood.")

    too_many = client.feeds.state("stock", "vase").value + 1
    _announce(f"{too_many} vases.", "The stock Feed has a value for each product, and it has too few.")
    _tell(client, stack, _order(client, stack, "vase", amount=300, quantity=too_many))
    _announce("An offer of 850 for a piano.", "It waits for a manager's approval, for up to a day.")
    _approve(client, stack, _order(client, stack, "piano", _OFFER_GOAL, offer=850), price=900)
    return failed


def _announce(order: str, moral: str) -> None:
    screen.say()
    screen.say((f"{order} ", "bold"), moral)


def _order(client: Client, stack: LocalStack, sku: str, goal: str = _GOAL, **values: Json) -> str:
    if not client.feeds.state("stock", sku).value:  # earlier tours have sold them all
        _await(client, stack, client.start("receive-stock", {"sku": sku, "quantity": _DELIVERY}))
    order_id = _order_id()
    inputs = {"order_id": order_id, "sku": sku, "destination": "Oban"} | values
    return client.start(goal, inputs, id=order_id, exclusive=[sku])


def _approve(client: Client, stack: LocalStack, order_id: str, price: int) -> None:
    with suppress(StillActive):
        client.wait(order_id, timeout=1)
    for wait in client.waits(signal="approval", key=order_id):
        screen.say(f"{wait.step_id} waits for the signal {wait.signal!r}, until {screen.moment(wait.until)}.")
    screen.say("The manager answers: ", (f"argyll signal approval {order_id} price={price}", "cyan"))
    client.signal("approval", order_id, {"price": price})
    _tell(client, stack, order_id)


def _tell(client: Client, stack: LocalStack, flow_id: str) -> None:
    flow = _await(client, stack, flow_id)
    story.tell(client.events(flow.id))
    story.print_outcome(flow)


def _await(client: Client, stack: LocalStack, flow_id: str) -> Flow:
    """A second at a time, so that a process that has ended is noticed."""
    for _ in range(_FLOW_SECONDS):
        stack.check()
        with suppress(StillActive):
            return client.wait(flow_id, timeout=1)
    raise StillActive(flow_id)


def _suggest(url: str, failed: str) -> None:
    argyll, order_id, offer_id = _command_name(), _order_id(), _order_id()
    order = f"order_id={order_id} sku=mug amount=12 destination={REFUSED_ONCE} --exclusive mug"
    offer = f"order_id={offer_id} sku=harp offer=80 destination=Oban --exclusive harp"
    suggestions = {
        f"show {failed}": "See why the kettle was not shipped",
        f"run {_GOAL} {order} --id {order_id}": "Place an order that fails once",
        f"retry {order_id}": "Give it another go",
        f"run {_OFFER_GOAL} {offer} --no-wait": "Make an offer, and see it wait in the console",
        f"signal approval {offer_id} price=100": "Approve it",
        "feeds stock": "See what is left of each product",
    }
    screen.say()
    screen.say(("Try these in another terminal:", "bold"))
    if url != _USUAL_URL:
        screen.say((f"  export ARGYLL_URL={url}", "cyan"))
    for arguments, purpose in suggestions.items():
        screen.say((f"  # {purpose}", "dim"))
        screen.say((f"  {argyll} {arguments}", "cyan"))
    inputs = {"order_id": _order_id(), "sku": "pan", "amount": 30, "destination": "Oban"}
    start = json.dumps({"goals": [_GOAL], "inputs": inputs, "exclusive": ["pan"]})
    screen.say(("  # Place an order over HTTP", "dim"))
    screen.say((f"  {shlex.join(['curl', f'{url}/engine/flows?wait=10000', '-d', start])}", "cyan"))


def _order_id() -> str:
    return f"order-{secrets.token_hex(3)}"


def _command_name() -> str:
    """As the user must type it, which under `make run` is a path."""
    return "argyll" if shutil.which("argyll") == sys.argv[0] else shlex.quote(sys.argv[0])
