"""What the customers of the soak order, and what they and the operators will do about it."""

import random
import threading
from dataclasses import dataclass, field

APPROVAL_MS = 1500
WATCHED = "watched"


@dataclass
class Order:
    n: int
    skus: list
    refused_by: str | None  # the Step whose service refuses it
    mended: bool  # that service refuses only its first Flow
    cancel_after: float | None  # seconds from its first reservation
    abandon: bool
    retries: int  # how often an operator tries, as long as it fails
    cool_off: int  # in milliseconds; 0 for an order that has no wait Steps
    signals_after: list  # seconds from its start
    watched: bool  # it has that tag, by which a Trigger fires
    dice: random.Random  # for the operator's other choices
    cancelled: bool = False  # the engine accepted the cancel
    signalled: dict = field(default_factory=dict)  # by signal id: Unix milliseconds by which it was accepted
    reserving: threading.Event = field(default_factory=threading.Event)

    @property
    def has_deposit(self):
        return self.n % 4 == 0

    @property
    def id(self):
        return f"order-{self.n}"


def draw_orders(count, seed, waiting=0.15):
    """`waiting` is the share of them that has wait Steps."""
    dice = random.Random(seed)
    return [
        Order(
            n,
            skus=[f"{n}/{each}" for each in range(dice.randint(1, 3))],
            refused_by=dice.choices([None, "pay", "ship"], weights=[80, 4, 16])[0],
            mended=dice.random() < 0.7,
            cancel_after=dice.expovariate(1) if dice.random() < 0.15 else None,
            abandon=dice.random() < 0.5,
            retries=dice.choices([0, 1, 2], weights=[50, 30, 20])[0],
            cool_off=(cool_off := dice.randint(200, 2500) if dice.random() < waiting else 0),
            signals_after=[dice.uniform(0, 6) for _ in range(dice.randint(0, 2) if cool_off else 0)],
            watched=n % 5 == 0,
            dice=random.Random(f"{seed}/{n}"),
        )
        for n in range(1, count + 1)
    ]


def root_id(call):
    return call.flow_id.partition(":")[0]
