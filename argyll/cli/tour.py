"""What `argyll dev --example` shows: two orders run through the shop, and what to try next."""

import json
import secrets
import shlex
import shutil
import sys
from contextlib import suppress

from argyll.cli.views import screen, story
from argyll.example.catalog import definitions
from argyll.example.shop import NEVER_REACHED, REFUSED_ONCE
from argyll.local.errors import LocalError
from argyll.local.stack import LocalStack
from argyll.sdk import ArgyllError, Client, Flow, StillActive

_GOAL = "ship-order"
_FLOW_SECONDS = 60
_USUAL_URL = "http://127.0.0.1:8080"


def give_tour(stack: LocalStack, shop_url: str) -> None:
    tokens = stack.settings.tokens
    try:
        with Client(stack.url, max(tokens, key=tokens.__getitem__, default="")) as client:
            client.apply(**definitions(shop_url), dry_run=False)
            failed = _show_orders(client, stack)
    except ArgyllError as error:
        raise LocalError(f"the example stopped: {error}") from error
    _suggest(stack.url, failed)


def _show_orders(client: Client, stack: LocalStack) -> str:
    """Returns the id of the order that failed."""
    screen.say()
    screen.say(f"A small shop is open. Each order names one goal, {_GOAL}, and Argyll plans the rest.")
    before = client.feeds.state("revenue").value
    _show_order(client, stack, "teapot", 40, "Oban", "The carrier is busy at first, so it is asked again.")
    failed = _show_order(
        client, stack, "kettle", 25, NEVER_REACHED, "It can't be shipped, so the rest is undone."
    )
    after = client.feeds.state("revenue").value
    screen.say()
    screen.say(f"The revenue Feed went from {before} to {after}: it counts only the charges that stood.")
    return failed


def _show_order(
    client: Client, stack: LocalStack, sku: str, amount: int, destination: str, moral: str
) -> str:
    order_id = _order_id()
    inputs = {"order_id": order_id, "sku": sku, "amount": amount, "destination": destination}
    screen.say()
    screen.say((f"A {sku} for {amount}, to {destination}. ", "bold"), moral)
    flow = _await(client, stack, client.start(_GOAL, inputs, id=order_id))
    story.tell(client.events(flow.id))
    story.print_outcome(flow)
    return flow.id


def _await(client: Client, stack: LocalStack, flow_id: str) -> Flow:
    """A second at a time, so that a process that has ended is noticed."""
    for _ in range(_FLOW_SECONDS):
        stack.check()
        with suppress(StillActive):
            return client.wait(flow_id, timeout=1)
    raise StillActive(flow_id)


def _suggest(url: str, failed: str) -> None:
    argyll, order_id = _command_name(), _order_id()
    order = f"order_id={order_id} sku=mug amount=12 destination={REFUSED_ONCE}"
    suggestions = {
        f"show {failed}": "See why the kettle was not shipped",
        f"run {_GOAL} {order} --id {order_id}": "Place an order that fails once",
        f"retry {order_id}": "Give it another go",
        "feeds": "Read the revenue",
    }
    screen.say()
    screen.say(("Try these in another terminal:", "bold"))
    if url != _USUAL_URL:
        screen.say((f"  export ARGYLL_URL={url}", "cyan"))
    for arguments, purpose in suggestions.items():
        screen.say((f"  # {purpose}", "dim"))
        screen.say((f"  {argyll} {arguments}", "cyan"))
    inputs = {"order_id": _order_id(), "sku": "pan", "amount": 30, "destination": "Oban"}
    start = json.dumps({"goals": [_GOAL], "inputs": inputs})
    screen.say(("  # Place an order over HTTP", "dim"))
    screen.say((f"  {shlex.join(['curl', f'{url}/engine/flows?wait=10000', '-d', start])}", "cyan"))


def _order_id() -> str:
    return f"order-{secrets.token_hex(3)}"


def _command_name() -> str:
    """As the user must type it, which under `make run` is a path."""
    return "argyll" if shutil.which("argyll") == sys.argv[0] else shlex.quote(sys.argv[0])
