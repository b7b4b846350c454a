from argyll.sdk import Service, step, wait_for
from argyll.testing import rehearse

ledger = []


@step(output="paid")
def charge(price: int) -> int:
    ledger.append(price)
    return price


@charge.compensator
def refund(paid: int) -> None:
    ledger.append(-paid)


shop = Service(charge, wait_for("approval", "{order}", after="paid", timeout=3 * 86400))

# Nobody approves in three days, so the money must go back, whatever else goes wrong.
rehearse(shop, "approval", {"order": 17, "price": 40}, reset=ledger.clear, check=lambda _: sum(ledger) == 0)
