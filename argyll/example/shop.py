"""All that the shop registers with the engine. `create_shop(url).work()` makes a process its runner."""

from argyll.sdk import Service, connection, trigger

from . import billing, orders

DATABASE_VARIABLE = "ARGYLL_SECRET_EXAMPLE_DB"
"""The engine's workers find the shop's database in this variable, and read the outbox there."""


def create_shop(payments_url: str) -> Service:
    return Service(
        connection("example-payments", payments_url, rate=(25, 1)),
        trigger("example-outbox", outbox=DATABASE_VARIABLE),
        orders.reserve,
        orders.approve,
        orders.charge,
        orders.ship,
        orders.revenue,
        billing.monthly,
        billing.list_subscribers,
        billing.bill_all,
        billing.dunning,
        billing.read_account,
        billing.charge_fee,
        billing.ask_for_card,
        billing.close_invoice,
    )
