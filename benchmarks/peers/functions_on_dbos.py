"""The same three trivial functions as async steps of DBOS, in the process that takes the request."""

from aiohttp import web
from arrival import arrived
from dbos import DBOS
from on_dbos_async import launched


@DBOS.step()
async def look_up(order: int) -> str:
    return "c-1042"


@DBOS.step()
async def quote(order: int, customer: str) -> int:
    return 4999


@DBOS.step()
async def charge(order: int, price: int) -> str:
    arrived(order)
    return "r-77"


@DBOS.workflow()
async def place_order(order: int) -> str:
    return await charge(order, await quote(order, await look_up(order)))


async def create_app() -> web.Application:
    return launched(place_order)
