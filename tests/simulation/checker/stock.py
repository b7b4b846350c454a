"""The promises about exclusive keys, and about the stock that is kept with them."""

from collections import Counter, defaultdict
from itertools import pairwise


def no_key_has_two_holders_and_flows_go_in_order(history):
    holders = defaultdict(list)  # by key, in the order of their starts
    for run in history.flows.values():
        taken, family = run.first("keys_taken"), [run, *run.all_descendants()]
        for key in run.state.get("exclusive", ()):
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
        if "exclusive" in run.state and not (run.first("keys_taken") or run.was_cancelled):
            yield f"{run.id} never got its keys"


def stock_is_exact(history):
    """A unit is gone once a Flow has ended with it taken. Work that then is undone by hand stays counted."""
    if not (stock := history.record["feeds"].get("stock")):
        return
    seed = int(history.record["catalog"]["feeds"]["stock"]["value"])
    gone, sold = defaultdict(set), Counter()
    for entry in history.entries:
        run = history.flows[entry.flow]
        if entry.type == "step_started" and entry.data["step_id"] == "check":
            for sku, left in entry.data["inputs"]["left"].items():
                if "check" not in run.carried and left != seed - len(gone[sku]):
                    yield f"{run.id} read {left} of {sku}, when {len(gone[sku])} of {seed} were gone"
        elif entry.type == "flow_deactivated" and run.first("step_completed", "take"):
            ends = run.all("comp_succeeded", "take") + run.resolved("take", "undone")
            undone = {each.data["token"] for each in ends if each < entry}
            for token in set(run.successes("take")) - undone:
                gone[run.elements("take")[token]["sku"]].add(token)
            sold.update(run.init["sku"][0] if entry.data["status"] == "completed" else ())
    for sku, left in stock.items():
        if not 0 <= left == seed - len(gone[sku]) <= seed - sold[sku]:
            yield f"{left} of {seed} {sku} are left, though {len(gone[sku])} are gone and {sold[sku]} sold"


PROMISES = [no_key_has_two_holders_and_flows_go_in_order, every_queued_flow_gets_its_turn, stock_is_exact]
