"""Worlds of loops, detached Flows and reminders.

list -> month, which starts a Flow for each customer -> report. There are two loops:
dunning tries a charge again after a fallback, and instalments pays a part in each pass. An approval reminds.
"""

from contextlib import suppress
from functools import partial
from itertools import count

from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.plans import FlowRequest
from argyll.model.errors import Invalid
from argyll.model.waiting.signals import Address, Content, SignalRequest
from argyll.schemas.definitions import load
from tests.simulation.scripts import as_json
from tests.simulation.world import World
from tests.support.catalogs import catalog_of

_ENDPOINT = "http://127.0.0.1/"
_REQUIRED, _OUTPUT = {"role": "required"}, {"role": "output"}
_GOALS = (
    ["dunning"],
    ["close"],
    ["report"],
    ["dunning", "close", "report", "approval", "approval"],
)  # by seed


class ShapeCatalog:
    starts, is_fixed = 3, True

    def __init__(self, random, goals):
        self._random, self._goals = random, goals
        self.declines = {"charge": 0.55, "close": 0.4, "report": 0.4, "nudge": 0.3}
        self.steps = {}
        self.shares_ids = random.random() < 0.25  # all runs are for one period, and so ask for the same bills
        self._periods = count(step=0 if self.shares_ids else 1)
        self._dunning()
        self._instalments()
        self._month()
        self._approval()
        self.catalog = catalog_of(*(load(Kind.STEP, each) for each in self.steps.values()))

    def request(self):
        goal, a0 = self._random.choice(self._goals), self._random.choice([1, 2, [3, 4, 5], [6, 6]])
        return FlowRequest(((goal,),), {"a0": [a0], "period": [next(self._periods)]})

    def _dunning(self):
        random = self._random
        self._service("hold", ["a0"], "held", "compensated")
        self._service("charge", ["a0"], "paid", random.choice(["compensated", "compensated", "final"]))
        self._service("warn", ["a0"], "warned", "standard")
        repeat = {"until": as_json("has paid"), "max": 3, "delays": random.choice([[], [40], [40, 3000]])}
        repeat |= {"signal": "card", "key": "shared"} if random.random() < 0.5 else {}
        needs = ["a0", "held"][: random.choice([1, 2])]
        self._flow("dunning", {"steps": ["charge"], "else": ["warn"]}, needs, "paid", repeat=repeat)

    def _instalments(self):
        random = self._random
        self._service("notify", ["a0"], "notified", "standard")
        pay = self._service("pay", ["a0"], "part", random.choice(["compensated", "compensated", "standard"]))
        pay["attributes"]["notified"] = {"role": "optional", "optional": {"deadline": 5000}}
        repeat = {
            "until": as_json("third pass"),
            "max": random.choice([2, 4]),
            "delays": random.choice([[], [40]]),
        }
        repeat |= {
            "on_max": random.choice(["fail", "continue"]),
            "carry": random.choice([{}, {"a0": "part"}]),
        }
        self._flow("instalments", ["pay"], ["a0"], "part", repeat=repeat)
        self._service("close", ["part"], "closed", "standard")

    def _month(self):
        random = self._random
        self._service("list", ["a0"], "listed", "compensated")
        detach = {"id": "bill-{period}-{a0}"} if self.shares_ids or random.random() < 0.5 else {}
        detach |= {"exclusive": ["ledger"]} if random.random() < 0.3 else {}
        month = self._flow(
            "month", [random.choice(["dunning", "warn"])], ["a0"], "flow_id", detach=detach or True
        )
        month["attributes"]["a0"] = {"role": "required", "required": {"for_each": True}}
        month["attributes"]["period"] = _REQUIRED
        month["after"] = ["list"]
        self._service("report", ["flow_id"], "reported", "standard")

    def _approval(self):
        self._service("nudge", ["a0"], "nudged", "standard")
        remind = {"after": [30, 60, 900, 5000], "goals": ["nudge"]}
        wait = {"signal": "go", "for": self._random.choice([40, 3000]), "remind": remind}
        attributes = {"a0": _REQUIRED, "approved": _OUTPUT}
        self.steps["approval"] = {"id": "approval", "type": "wait", "wait": wait, "attributes": attributes}

    def _service(self, id, needs, gives, handling):
        random = self._random
        http = {"invoke": {"endpoint": _ENDPOINT, "mode": "async" if random.random() < 0.2 else "sync"}}
        if handling == "compensated":
            when = random.choice(["succeeded", "attempted"])
            http["compensate"] = {"endpoint": _ENDPOINT, "envelope": True, "when": when}
        self.steps[id] = {
            "id": id,
            "type": "service",
            "handling": handling,
            "http": http,
            "attributes": dict.fromkeys(needs, _REQUIRED) | {gives: _OUTPUT},
            "work_config": {"max_retries": random.choice([0, 0, 0, 1, 2]), "init_backoff": 50},
        }
        return self.steps[id]

    def _flow(self, id, goals, needs, gives, **block):
        attributes = dict.fromkeys(needs, _REQUIRED) | {gives: _OUTPUT}
        self.steps[id] = {
            "id": id,
            "type": "flow",
            "flow": {"goals": goals, **block},
            "attributes": attributes,
        }
        if self._random.random() < 0.2:
            self.steps[id]["work_config"] = {"max_concurrency": 1}
        return self.steps[id]


class ShapeWorld(World):
    def __init__(self, seed):
        super().__init__(seed, partial(ShapeCatalog, goals=_GOALS[seed % len(_GOALS)]))
        self._keys.add("ledger")
        for _ in range(self.random.randrange(5)):
            self.after(self.a_while(), self._give_new_card)

    def _expire(self):
        """Where all runs ask for the same bills, those are kept, so that each later run meets them."""
        if not self._definitions.shares_ids:
            super()._expire()

    def _give_new_card(self):
        number = self.number()
        with suppress(Invalid):
            self.engine.signals.send(
                SignalRequest(Address("card", "shared"), Content({"a0": number}), str(number))
            )

    def _see_event(self, flow_id, type, data):
        super()._see_event(flow_id, type, data)
        if type == "flow_detached":
            self.totals["reminders" if "reminder" in data else "detached Flows"] += 1
        elif type == "work_started" and data["step_id"] in ("dunning", "instalments"):
            self.totals["passes"] += 1
        elif type == "step_failed" and "may still stand" in data["error"] and "pass" in data["error"]:
            self.totals["loops stopped by doubt"] += 1
