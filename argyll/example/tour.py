"""Runs two orders through the shop, and tells how each went from the engine's own events."""

import json
import secrets
import shlex
import time
from collections.abc import Callable
from typing import Any

import click
import requests

from argyll.example.catalog import definitions
from argyll.example.shop import NEVER_REACHED
from argyll.local.errors import LocalError

_FLOW_SECONDS = 60
_UNDONE = {"charge-card": "refunded", "reserve-stock": "released"}


class Tour:
    def __init__(self, engine_url: str, token: str | None, check: Callable[[], None]) -> None:
        """`check` raises if there is no point in waiting any longer."""
        self._url = engine_url
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._check = check

    def give(self, shop_url: str) -> None:
        self._ask("POST", "/engine/apply", definitions(shop_url))
        before = self._revenue()
        self._show_order("teapot", 40, "Oban")
        self._show_order("kettle", 25, NEVER_REACHED)
        after = self._revenue()
        click.echo(f"\nThe revenue Feed went from {before} to {after}: it counts only charges that stood.")
        click.echo(f"\nStart another order:\n  {self._curl()}")

    def _show_order(self, sku: str, amount: int, destination: str) -> None:
        order = _order(sku, amount, destination)
        flow_id = order["inputs"]["order_id"]
        click.secho(f"\n{flow_id}: a {sku} for {amount}, to {destination}", bold=True)
        self._run({"id": flow_id, **order})
        for event in self._ask("GET", f"/engine/flows/{flow_id}/events")["events"]:
            if line := _describe(event["type"], event["data"]):
                click.echo(f"  {event['data'].get('step_id', 'the Flow'):<15}{line}")

    def _revenue(self) -> Any:
        flow_id = self._run({"goals": ["report-revenue"]})
        flow = self._ask("GET", f"/engine/flows/{flow_id}")
        if flow["status"] != "completed":
            raise LocalError(f"the example's revenue report failed: {flow['error']}")
        return flow["result"]["revenue_to_date"]

    def _run(self, start: dict[str, Any]) -> str:
        """Returns the Flow's id once it has deactivated, when its rollback and its folds are done too."""
        flow_id: str = self._ask("POST", "/engine/flows", start)["flow_id"]
        deadline = time.monotonic() + _FLOW_SECONDS
        while self._ask("GET", f"/engine/flows/{flow_id}/status")["status"] == "active":
            if time.monotonic() > deadline:
                raise LocalError(f"the example's Flow {flow_id} did not finish in {_FLOW_SECONDS} s")
            time.sleep(0.05)
        return flow_id

    def _curl(self) -> str:
        token = ' -H "Authorization: Bearer $ARGYLL_TOKEN"' if self._headers else ""
        body = shlex.quote(json.dumps(_order("mug", 12, "Inveraray")))
        return f"curl '{self._url}/engine/flows?wait=10000'{token} -d {body}"

    def _ask(self, method: str, path: str, body: object = None) -> Any:
        self._check()
        with requests.Session() as session:
            session.trust_env = False  # a proxy cannot reach our loopback
            response = session.request(method, self._url + path, json=body, headers=self._headers, timeout=30)
        if not response.ok:
            raise LocalError(f"the engine refused the example's {method} {path}: {response.text.strip()}")
        return response.json()


def _order(sku: str, amount: int, destination: str) -> dict[str, Any]:
    order_id = f"order-{secrets.token_hex(3)}"
    inputs = {"order_id": order_id, "sku": sku, "amount": amount, "destination": destination}
    return {"goals": ["ship-order"], "inputs": inputs}


def _describe(kind: str, data: dict[str, Any]) -> str | None:
    match kind:
        case "step_completed":
            outputs = ", ".join(f"{name} = {value}" for name, value in data["outputs"].items())
            return f"{click.style('done', fg='green')}: {outputs}"
        case "work_not_completed":
            return f"{click.style('will retry', fg='yellow')}: {data['error']}"
        case "step_failed":
            return f"{click.style('failed', fg='red')}: {data['error']}"
        case "comp_succeeded":
            return f"{click.style('undone', fg='cyan')}: {_UNDONE[data['step_id']]}"
        case "flow_deactivated":
            return click.style(data["status"], bold=True)
    return None
