"""The shop's services. Calls may be repeated, so each answer follows from the receipt token."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from pathlib import Path
from typing import Any

import requests
from flask import Flask, request
from flask.typing import ResponseReturnValue
from ruamel.yaml import YAML

from argyll.local.process import LOOPBACK, free_port
from argyll.sdk._serving.wsgi import listening

NEVER_REACHED = "Atlantis"
REFUSED_ONCE = "Brigadoon"
_BANK_SECONDS = 0.2

_URL_IN_FILES = "http://127.0.0.1:8081"


def create_shop() -> Flask:
    shop = Flask(__name__)
    tried_tokens: set[str] = set()
    refused_orders: set[str] = set()

    @shop.post("/reserve")
    def reserve() -> ResponseReturnValue:
        order = request.get_json()
        if type(order["quantity"]) is not int or order["quantity"] < 1:
            return _problem(422, "the quantity must be a whole number, from 1 up")
        if order["in_stock"] < order["quantity"]:
            return _problem(422, f"out of stock: {order['in_stock']} left")
        return {"reservation_id": _reference("stock"), "taken": order["quantity"]}

    @shop.post("/charge")
    def charge() -> ResponseReturnValue:
        outputs = {"charge_id": _reference("charge"), "amount_charged": request.get_json()["amount"]}
        threading.Timer(_BANK_SECONDS, _call_back, [request.headers["Argyll-Webhook-URL"], outputs]).start()
        return "", 202

    @shop.post("/ship")
    def ship() -> ResponseReturnValue:
        order, token = request.get_json(), request.headers["Argyll-Receipt-Token"]
        if order["destination"] == NEVER_REACHED:
            return _problem(422, f"no carrier delivers to {NEVER_REACHED}")
        if order["destination"] == REFUSED_ONCE and order["order_id"] not in refused_orders:
            refused_orders.add(order["order_id"])
            return _problem(422, f"the road to {REFUSED_ONCE} is closed today")
        if token not in tried_tokens:
            tried_tokens.add(token)
            return _problem(503, "the carrier is busy")
        return {"tracking_number": _reference("parcel")}

    @shop.get("/health")
    @shop.post("/release")
    @shop.post("/refund")
    def acknowledge() -> ResponseReturnValue:
        return {}

    return shop


@contextmanager
def serve_shop(port_file: Path) -> Iterator[str]:
    """Yields its URL. It keeps its port between runs if it can: unfinished Flows have it in their plans."""
    try:
        port = free_port(int(port_file.read_text()))
    except (OSError, ValueError):
        port = free_port()
    port_file.write_text(str(port))
    with listening(create_shop(), LOOPBACK, port) as url:
        yield url


def _reference(kind: str) -> str:
    return f"{kind}-{request.headers['Argyll-Receipt-Token'][:8]}"


def _problem(status: int, detail: str) -> ResponseReturnValue:
    return {"status": status, "detail": detail}, status, {"Content-Type": "application/problem+json"}


def _call_back(url: str, outputs: dict[str, Any]) -> None:
    # If this is lost, the engine asks again when the attempt's deadline passes.
    with requests.Session() as session, suppress(requests.RequestException):
        session.trust_env = False  # a proxy cannot reach our loopback
        session.post(url, json=outputs, timeout=5)


def definitions(shop_url: str) -> dict[str, list[Any]]:
    """The body of a POST /engine/apply, for a shop served at that URL."""
    catalog: dict[str, list[Any]] = {}
    for file in sorted(files("argyll.example").joinpath("definitions").iterdir(), key=lambda file: file.name):
        if file.name.endswith(".yaml"):
            text = file.read_text("utf-8").replace(_URL_IN_FILES, shop_url)
            for kind, entries in YAML(typ="safe").load(text).items():
                catalog.setdefault(kind, []).extend(entries)
    return catalog
