"""The workload on DBOS with async steps, which call through aiohttp on uvloop as Argyll does."""

import os
from collections.abc import Callable
from functools import partial

import aiohttp
from aiohttp import web
from dbos import DBOS

_sessions: list[aiohttp.ClientSession] = []


@DBOS.step()
async def call(path: str, body: dict) -> dict:
    async with _sessions[0].post(os.environ["SERVICE_URL"] + path, json=body) as response:
        response.raise_for_status()
        return await response.json()


@DBOS.workflow()
async def place(order: int) -> str:
    customer = (await call("/first", {"order": order}))["customer"]
    price = (await call("/second", {"order": order, "customer": customer}))["price"]
    return (await call("/last", {"order": order, "price": price}))["receipt"]


async def start(workflow: Callable, request: web.Request) -> web.Response:
    handle = await DBOS.start_workflow_async(workflow, (await request.json())["order"])
    return web.json_response({"id": handle.workflow_id}, status=201)


async def health(_: web.Request) -> web.Response:
    return web.json_response({})


async def create_app() -> web.Application:
    _sessions.append(aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(30)))
    return launched(place)


def launched(workflow: Callable) -> web.Application:
    DBOS(
        config={
            "name": "orders",
            "system_database_url": os.environ["DATABASE_URL"],
            "application_version": "1",
            "executor_id": str(os.getpid()),
            "log_level": "WARNING",
        }
    )
    DBOS.launch()
    app = web.Application()
    app.add_routes([web.post("/flows", partial(start, workflow)), web.get("/health", health)])
    return app
