"""A whole shop, written to be copied. `argyll dev --example` opens it, and docs/example.md is its guide.

database.py    the shop's own tables
orders.py      an order: stock, approval, payment and shipment
billing.py     a monthly fee, asked for again when a card is declined
shop.py        the Service that holds all of those
app.py         the web app, which starts Flows through the outbox
providers.py   stand-ins for the payment API and the carrier, which a real shop would not have
"""
