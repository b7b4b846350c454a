"""Three trivial functions as Steps, for a runner. `alone` is also served over HTTP, as `served`."""

from arrival import arrived

from argyll.sdk import Service, step


@step(output="customer")
async def look_up(order: int) -> str:
    return "c-1042"


@step(output="price")
async def quote(order: int, customer: str) -> int:
    return 4999


@step(output="receipt")
async def charge(order: int, price: int) -> str:
    arrived(order)
    return "r-77"


async def alone(order: int) -> None:
    arrived(order)


shop = Service(look_up, quote, charge, step(alone))
served = Service(step(alone, id="served"), public=True)
app = served.asgi
