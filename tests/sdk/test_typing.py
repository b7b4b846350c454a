"""What a user's type checker sees."""

import re
import subprocess
import sys

from tests.docs.pages import ROOT

PROGRAM = """
from datetime import timedelta

from fastapi import FastAPI
from pydantic import BaseModel

from argyll.sdk import AsyncClient, Client, Service, sleep, step

class Quote(BaseModel):
    price: int

@step
def quote(sku: str, *, count: int = 1) -> Quote:
    return Quote(price=count)

@step(output="charge_id", timeout=timedelta(seconds=5), when="price > 0")
async def charge(price: int) -> str:
    return "c-1"

@charge.compensator(when="attempted")
async def refund(price: int) -> None: ...

async def main() -> None:
    reveal_type(quote("tea", count=2))  # user.Quote
    reveal_type(await charge(5))  # str
    reveal_type(Client().run("quote", Quote(price=1)).result_as(Quote))  # user.Quote
    reveal_type(await AsyncClient().start("quote"))  # str
    quote(17)  # arg-type
    quote("tea", amount=2)  # call-arg
    await refund("5")  # arg-type
    step(retries="3")  # call-overload

app, shop = FastAPI(), Service(quote, charge, sleep("nap", 1, after="price"))
shop.mount(app)
app.mount("/argyll", shop.asgi)
"""


def test_a_decorated_function_keeps_its_own_signature(tmp_path):
    (tmp_path / "user.py").write_text(PROGRAM)
    (tmp_path / "argyll").symlink_to(ROOT / "argyll")
    command = [sys.executable, "-m", "mypy", "--strict", "--follow-imports=silent", "user.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout

    found = re.findall(r'^user.py:(\d+): (?:error: .*\[|note: Revealed type is ")(.+)["\]]$', report, re.M)
    lines = enumerate(PROGRAM.splitlines(), 1)
    assert found == [(str(number), line.partition("# ")[2]) for number, line in lines if "# " in line], report
