"""A world in which many orders compete for a little stock, and the promises about exclusive keys."""

from collections import Counter, defaultdict
from itertools import pairwise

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

    def __init__(self, random):
        self._random = random
        self.starts = 14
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


def no_key_has_two_holders_and_flows_go_in_order(history):
    holders = defaultdict(list)  # by key, in the order of their starts
    for run in history.flows.values():
        taken, family = run.first("keys_taken"), [run, *run.all_descendants()]
        for key in run.state.exclusive or ():
            began = [each for one in family for id in one.plan.steps for each in one.all("step_started", id)]
            if began and not (taken and taken < min(began)):
                yield f"{run.id} started a Step without the key {key}"
            if taken:
                holders[key].append(run)
    for key, runs in holders.items():
        for earlier, later in pairwise(runs):
            ended = earlier.first("flow_deactivated")
            if not ended or later.first("keys_taken") < ended:
                yield f"{later.id} took the key {key} before {earlier.id} had let go of it"


def every_queued_flow_gets_its_turn(history):
    for run in history.flows.values():
        was_cancelled = (run.state.error or "").startswith("cancelled")
        if run.state.exclusive and not (run.first("keys_taken") or was_cancelled):
            yield f"{run.id} never got its keys"


def stock_is_exact(history):
    """A unit is gone once a Flow has ended with it taken. Work that then is undone by hand stays counted."""
    if not history.stock:
        return
    gone, sold = defaultdict(set), Counter()
    for entry in history.entries:
        run = history.flows[entry.flow]
        if entry.type == "step_started" and entry.data["step_id"] == "check":
            for sku, left in entry.data["inputs"]["left"].items():
                if "check" not in run.carried and left != _SEED - len(gone[sku]):
                    yield f"{run.id} read {left} of {sku}, when {len(gone[sku])} of {_SEED} were gone"
        elif entry.type == "flow_deactivated" and (took := run.first("step_completed", "take")):
            # A service may leave the output out, and a person accept that work. It has nothing to fold.
            reported = {each["sku"] for each in took.data["outputs"].get("taken", ())}
            ends = run.all("comp_succeeded", "take") + run.resolved("take", "undone")
            undone = {each.data["token"] for each in ends if each < entry}
            for token in set(run.successes("take")) - undone:
                if (sku := run.elements("take")[token]["sku"]) in reported:
                    gone[sku].add(token)
            sold.update(reported if entry.data["status"] == "completed" else ())
    for sku, left in history.stock.items():
        if not 0 <= left == _SEED - len(gone[sku]) <= _SEED - sold[sku]:
            yield f"{left} of {_SEED} {sku} are left, though {len(gone[sku])} are gone and {sold[sku]} sold"


PROMISES = [no_key_has_two_holders_and_flows_go_in_order, every_queued_flow_gets_its_turn, stock_is_exact]
