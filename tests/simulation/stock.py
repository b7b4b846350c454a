"""A world in which many orders compete for a little stock."""

from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.steps import (
    Attribute,
    Handling,
    Http,
    HttpAction,
    Role,
    Step,
    StepType,
    SubFlow,
    UndoWhen,
)
from tests.simulation.scripts import named
from tests.support.catalogs import catalog_of

_SEED = 6
_BASKETS = [["tea"], ["mug"], ["tea", "mug"], ["mug", "tea"]]


class StockCatalog:
    """check -> take -> ship. The check refuses when the Feed is short, and may be inside a sub-flow."""

    is_fixed = True

    def __init__(self, random):
        self._random = random
        self.starts, self.declines = 14, {}
        call = HttpAction("http://127.0.0.1/")
        undo = HttpAction(call.endpoint, envelope=True, when=random.choice(list(UndoWhen)))
        each_sku, left = (
            Attribute("sku", Role.REQUIRED, for_each=True),
            Attribute("left", Role.FEED, feed_id="stock", feed_key="sku"),
        )
        is_inside = random.random() < 0.4
        found = _gives("found" if is_inside else "ok")
        steps = [
            _step("check", [each_sku, left, found], StepType.SCRIPT, script=named("in stock")),
            _step(
                "take",
                [each_sku, _needs("ok"), _gives("taken")],
                http=Http(call, undo),
                handling=Handling.COMPENSATED,
                strict=True,
            ),
            _step("ship", [_needs("taken"), _gives("parcel")], http=Http(call), strict=True),
        ]
        if is_inside:
            attributes = [_needs("sku"), Attribute("ok", Role.OUTPUT, rename="found")]
            steps.append(_step("ask", attributes, StepType.FLOW, flow=SubFlow((("check",),))))
        self.catalog = catalog_of(
            *steps, Feed("stock", "", str(_SEED), ("taken",), named("less one"), key="sku")
        )

    def request(self):
        basket = self._random.choice(_BASKETS)
        return FlowRequest((("ship",),), {"sku": [basket]}, exclusive=tuple(sorted(basket)))


def _step(id, attributes, type=StepType.SERVICE, **fields):
    return Step(id, id, type, attributes=tuple(sorted(attributes, key=lambda each: each.name)), **fields)


def _needs(name):
    return Attribute(name, Role.REQUIRED)


def _gives(name):
    return Attribute(name, Role.OUTPUT)
