from argyll.sdk import Fail, Service, step


@step(output="price", pure=True)
def quote(kilos: int) -> int:
    return 12 * kilos


@step(output="payment")
def charge(customer: str, price: int) -> str:
    return f"${price} from {customer}"


@charge.compensator
def refund(payment: str) -> None:
    print("refunded", payment)


@step(final=True)
def ship(payment: str, address: str) -> None:
    raise Fail(f"no carrier goes to {address}")


with Service(quote, charge, ship).working() as engine:
    print(engine.run("ship", {"customer": "c-42", "kilos": 3, "address": "Atlantis"}).error)
