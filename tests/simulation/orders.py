"""A world of orders, in which it is plain what was paid for and what was delivered.

quote -> charge -> ship -> mail, and if that fails perhaps the same with a second card and a courier.
"""

from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.plans import FlowRequest
from argyll.schemas.definitions import load
from tests.simulation.scripts import as_json
from tests.support.catalogs import catalog_of

_ENDPOINT = "http://127.0.0.1/"


class OrderCatalog:
    """Cards are declined and parcels refused even in a world with no trouble, since that is business."""

    starts, is_fixed = 6, False

    def __init__(self, random):
        self._random = random
        self.declines = {"charge": 0.15, "ship": 0.2, "charge-2": 0.1, "ship-2": 0.1}
        self._mails = random.random() < 0.5
        self.steps = {}
        self._service("quote", ["a0"], "price", "pure")
        for way in ("", "-2"):
            self._charge(way)
            self._ship(way)
        self.catalog = catalog_of(*(load(Kind.STEP, each) for each in self.steps.values()))

    def request(self):
        random, last = self._random, "mail" if self._mails else "send"
        goals = [(f"{last}{way}",) for way in ("", "-2")]
        goals = [each if each[0] in self.steps else (each[0].replace("send", "ship"),) for each in goals]
        return FlowRequest(tuple(goals[: random.choice([1, 2])]), {"a0": [random.choice([1, 2, [3, 4, 5]])]})

    def _charge(self, way):
        random = self._random
        is_inside = random.random() < 0.5
        step = self._service(
            f"charge{way}", ["price"], f"{'debit' if is_inside else 'paid'}{way}", "compensated"
        )
        undo = {"endpoint": _ENDPOINT, "envelope": True, "when": random.choice(["succeeded", "attempted"])}
        step["http"]["compensate"] = undo | ({"response": as_json("refund")} if random.random() < 0.6 else {})
        if is_inside:  # a retry must carry the vetting over from the old child, whatever retention does
            self._service(f"vet{way}", ["price"], f"vetted{way}", "standard")
            step["attributes"][f"vetted{way}"] = {"role": "required"}
            self._sub_flow(f"pay{way}", f"charge{way}", "price", f"debit{way}", f"paid{way}")

    def _ship(self, way):
        """As a Goal it need not say that it is final."""
        random = self._random
        is_inside, is_split = random.random() < 0.3, random.random() < 0.3
        handling = "final" if self._mails or is_inside or is_split or random.random() < 0.5 else "standard"
        gives = f"{'label' if is_inside else 'parcel'}{way}"
        step = self._service(f"ship{way}", [f"paid{way}"], gives, handling)
        if is_inside:
            self._sub_flow(f"send{way}", f"ship{way}", f"paid{way}", gives, f"parcel{way}")
        elif is_split:
            step["attributes"]["a0"] = {"role": "required", "required": {"for_each": True}}
        elif not self._mails and random.random() < 0.3:
            step["predicate"] = as_json("test")
        if self._mails:
            self._service(f"mail{way}", [f"parcel{way}"], f"mailed{way}", "standard")

    def _service(self, id, needs, gives, handling):
        random = self._random
        mode = "async" if handling != "pure" and random.random() < 0.25 else "sync"
        self.steps[id] = {
            "id": id,
            "type": "service",
            "handling": handling,
            "http": {"invoke": {"endpoint": _ENDPOINT, "mode": mode}},
            "attributes": {name: {"role": "required"} for name in needs} | {gives: {"role": "output"}},
            "work_config": {"max_retries": random.choice([0, 1, 1, 2]), "init_backoff": 50}
            if random.random() < 0.7
            else {},
        }
        return self.steps[id]

    def _sub_flow(self, id, goal, needs, inner, gives):
        output = {"role": "output", "output": {"mapping": {"name": inner}}}
        attributes = {needs: {"role": "required"}, gives: output}
        self.steps[id] = {"id": id, "type": "flow", "flow": {"goals": [goal]}, "attributes": attributes}
