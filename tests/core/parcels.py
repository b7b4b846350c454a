"""A shop that charges, ships and mails, with any of that in a child Flow."""

import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import Handling, ValueType
from tests.core.recovery import Recovery, charge
from tests.core.story import output, required, service, sub_flow

FINAL, PURE = {"handling": Handling.FINAL}, {"handling": Handling.PURE}
KEPT, SHIP_IN_DOUBT = ("kept", "charge"), ("in_doubt", "ship")
TYPED = output("parcel", type=ValueType.STRING)


def ship(parcel="parcel", strict=False, **options):
    return replace(service("ship", ["charge_id"], [parcel], **options), strict=strict)


def shop(shipping, *others, inside=""):
    """`mail` follows `ship`, which follows `charge`. `inside` names those of the two that run in a child."""
    paid, sent = required("paid", rename="charge_id"), output("sent", rename="parcel")
    around = {
        "": [service("mail", ["parcel"])],
        "charge ship": [sub_flow("order", "ship", ["amount"], [sent]), service("mail", ["sent"])],
        "charge and ship": [
            sub_flow("pay", "charge", ["amount"], [output("paid", rename="charge_id")]),
            sub_flow("send", "ship", [paid], [sent]),
            service("mail", ["sent"]),
        ],
        "charge and ship, two deep": [
            sub_flow("debit", "charge", ["amount"], [output("debited", rename="charge_id")]),
            sub_flow("pay", "debit", ["amount"], [output("paid", rename="debited")]),
            sub_flow("post", "ship", [required("due", rename="charge_id")], [output("out", rename="parcel")]),
            sub_flow("send", "post", [required("paid", rename="due")], [output("sent", rename="out")]),
            service("mail", ["sent"]),
        ],
    }
    return Recovery(charge(), shipping, *around[inside], *others)


def shipping(step, *others, goal="mail", inside=""):
    story = shop(step, *others, inside=inside)
    story.start(goal, amount=5)
    story.answer("charge", charge_id="c1")
    return story


def shipped_but_not_mailed(*others, inside=""):
    story = shipping(ship(**FINAL), *others, inside=inside)
    story.answer("ship", parcel="p1")
    story.refuse("mail")
    return story


anywhere = pytest.mark.parametrize(
    "inside", ["", "charge ship", "charge and ship", "charge and ship, two deep"]
)
