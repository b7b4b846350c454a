"""A user's Celery app, for a real worker to load. Each task notes in a file what it has seen."""

import asyncio
import json
import math
import os
import time
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from celery import Celery

from argyll.sdk import Fail
from argyll.sdk.celery import Tasks

app = Celery("shop", broker=os.environ.get("ARGYLL_SECRET_BROKER"), set_as_current=False)
app.conf.task_routes = {"shop.release": {"queue": "returns"}}


def note(*words):
    call = tasks.call()
    with open("notes", "a") as notes:
        print(json.dumps([*words, call and [call.receipt_token, call.attempt]]), file=notes)


@dataclass
class Order:
    sku: str
    due: date


@app.task(name="shop.reserve")
def reserve(sku, **unused):
    note("reserve", sku)
    if sku == "gone":
        raise Fail("none left")
    if sku == "other":
        reserve.replace(plain.s(1))
    if sku == "flaky" and tasks.call().attempt == 1:
        raise ConnectionError("try again")
    if sku == "slow" and tasks.call().attempt == 1:
        note("pid", os.getpid())
        time.sleep(60)
    return f"r-{sku}"


@app.task(name="shop.release")
def release(reservation=None):
    note("release", reservation)


@app.task(name="shop.schedule", bind=True)
def schedule(self, order: Order) -> date:
    note("schedule", order.due.year)
    if not self.request.retries:
        raise self.retry(countdown=0)
    return order.due


@app.task(name="shop.plain")
def plain(n):
    note("plain", n)
    return {"twice": 2 * n}


@app.task(name="shop.factorial")
def factorial(n: int) -> int:
    return n * factorial(n - 1) if n else 1


@app.task(name="shop.book")
def book(amount: Decimal) -> str:
    return repr(amount)


@app.task(name="shop.odd")
def odd(kind):
    return {"coroutine": asyncio.sleep(0), "generator": (each for each in ()), "nan": {"n": math.nan}}[kind]


@app.task(name="shop.patient", bind=True, max_retries=1)
def patient(self, card: str, order: Order, tries: int = 1) -> str:
    note("patient", order.due.year, tries)
    if tries == 1 or card.endswith("0"):
        raise self.retry(args=(card, Order("jam", order.due), 2), countdown=0 if card.endswith("0") else 3)
    return f"{card} for {order.sku}"


@app.task(name="shop.stubborn", autoretry_for=(Exception,), default_retry_delay=0)
def stubborn(sku):
    note("stubborn", sku)
    if not stubborn.request.retries:
        raise OSError("once more")
    raise Fail("none left")


@app.task(name="shop.label")
def label(sku):
    return {"text": sku}


@app.task(name="shop.encode")
def encode(film):
    call = tasks.call()
    note("encode", call.last_progress)
    if film == "long":
        time.sleep(3)
    elif call.attempt == 1:
        call.progress({"frame": 1})
        call.progress({"frame": 2})
        raise OSError("the disk hiccuped")
    elif call.attempt == 2:
        os._exit(1)


@app.task(name="shop.poll", bind=True)
def poll(self):
    note("poll", self.request.retries)
    while not tasks.call().stopping:
        time.sleep(0.01)
    if not self.request.retries:
        raise self.retry(countdown=0)


@app.task(name="shop.forget")
def forget():
    note("forget")


QUICKLY = {"backoff": 0.05, "retries": 3}

tasks = Tasks(app, broker="ARGYLL_SECRET_BROKER")
tasks.step(reserve, output="reservation", timeout=4, **QUICKLY).compensator(release, when="attempted")
tasks.step(schedule, output="day", **QUICKLY)
tasks.step(schedule, id="reschedule", output="new_day", after="approved", timeout=5, retries=0)
tasks.step(book, output="booked", **QUICKLY)
tasks.step(factorial, output="product", **QUICKLY)
tasks.step(patient, output="paid", timeout=2.5, retries=0)
tasks.step(stubborn, **QUICKLY)
tasks.step(encode, heartbeat=1.5, **QUICKLY)
tasks.step(poll, heartbeat=1.5, undo=forget)
