"""The workload on Restate: a service, its lightest kind of durable handler, which calls through aiohttp."""

import os
from functools import cache

import aiohttp
import restate

orders = restate.Service("orders")


@cache
def _session() -> aiohttp.ClientSession:
    return aiohttp.ClientSession(timeout=aiohttp.ClientTimeout(30))


async def call(path: str, body: dict) -> dict:
    async with _session().post(os.environ["SERVICE_URL"] + path, json=body) as response:
        response.raise_for_status()
        return await response.json()


@orders.handler()
async def place(ctx: restate.Context, request: dict) -> str:
    async def step(path: str, **body: object) -> dict:
        return await ctx.run_typed(path, call, path=path, body={"order": request["order"], **body})

    customer = (await step("/first"))["customer"]
    price = (await step("/second", customer=customer))["price"]
    return (await step("/last", price=price))["receipt"]


app = restate.app([orders])
