"""Random catalogs that use every feature of a Step.

The Steps come in families, one for each depth of sub-flow. A family has Attributes of its own, the first of
which is given to it. A Step reads those that earlier Steps supply, so there is no cycle.
"""

import json
from collections import defaultdict
from itertools import cycle

from msgspec.structs import replace

from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.steps import (
    Attribute,
    Backoff,
    Collect,
    Handling,
    Http,
    HttpAction,
    MetaKey,
    Mode,
    OnFailure,
    Role,
    Step,
    StepType,
    SubFlow,
    UndoRetries,
    UndoWhen,
    ValueType,
    WorkConfig,
)
from argyll.model.definitions.waits import WaitFor
from argyll.model.waiting.priority import Priority
from argyll.schemas.definitions import dump, load
from tests.simulation.scripts import as_json, named
from tests.support.catalogs import catalog_of

_COLLECTS = [Collect.FIRST] * 6 + [Collect.LAST, Collect.SOME, Collect.ALL] * 2 + [Collect.NONE]


class RandomCatalog:
    is_fixed = False

    def __init__(self, random):
        self._random = random
        self._priorities = cycle([None, *Priority])
        self._keys = cycle(random.choice([[()], [()], [("x",), ("x", "y"), ("y",), ()]]))
        self.starts, self.declines = None, {}
        self._feeds = []
        self._givers = defaultdict(list)  # the Steps so far, by output
        steps, self._roots = [], []
        for letter in reversed("abc"[: random.choice([1, 2, 2, 3])]):
            self._roots = self._family(letter, inner=self._roots)
            steps += self._roots
            outputs = sorted({each.name for step in self._roots for each in step.item_outputs})
            self._feeds.append(Feed(letter, letter, "[]", tuple(outputs), named("append")))
        self.catalog = catalog_of(
            *(load(Kind.STEP, self._made_safe(dump(each))) for each in steps), *self._feeds
        )

    def request(self):
        random = self._random
        values = [1, 2, random.randrange(1000), [3, 4, 5], [6, 6]]
        init = {"a0": random.choices(values, k=random.choice([1, 1, 1, 2]))}
        if self._chance(0.1):
            init[f"a{random.randint(1, 3)}"] = random.choices(values, k=random.randrange(3))
        return FlowRequest(
            self._goals(self._roots), init, priority=next(self._priorities), exclusive=next(self._keys)
        )

    def _chance(self, odds):
        return self._random.random() < odds

    def _goals(self, steps):
        ids, random = [step.id for step in steps], self._random
        return tuple(
            tuple(dict.fromkeys(max(random.choices(ids, k=2)) for _ in range(random.choice([1, 1, 2]))))
            for _ in range(random.choice([1, 1, 1, 2, 3]))
        )

    def _made_safe(self, step):
        """Says what can't be undone, what changes nothing, and how to read the answer to a refund."""
        if not (http := step.get("http")):
            return step
        if step["handling"] == "standard":
            step["handling"] = self._random.choice(["standard", "standard", "pure", "final"])
        if self._chance(0.2):
            step["work_config"]["key_lifetime"] = -1
        if "compensate" in http and http["compensate"]["mode"] == "sync" and self._chance(0.3):
            http["compensate"]["response"] = as_json("refund")
        return step

    def _family(self, letter, inner):
        steps, level = [], 1
        for number in range(self._random.randint(3, 7) if letter == "a" else self._random.randint(1, 3)):
            readable = [f"{letter}{each}" for each in range(level)]
            outputs = [f"{letter}{level}"] + [f"{letter}{level}x"] * self._chance(0.2)
            step = self._step(f"{letter.upper()}{number}", readable, outputs, inner)
            steps.append(self._with_gates(step, steps))
            for name in outputs:
                self._givers[name].append(steps[-1].id)
            level += self._chance(0.7)  # or else the next Step provides the same Attribute
        return steps

    def _with_gates(self, step, earlier):
        """Mostly it comes after Steps that require something."""
        if self._chance(0.2):
            step = replace(step, require=named(f"accept {step.item_outputs[0].invocation_name}"))
        chosen = (each.id for each in earlier if self._chance(0.4 if each.require else 0.05))
        return replace(step, after=tuple(chosen))

    def _step(self, id, readable, outputs, inner):
        random = self._random
        names = sorted({max(random.choices(readable, k=2)) for _ in range(random.choice([1, 1, 2, 3]))})
        if inner and self._chance(0.35):
            kind = {"type": StepType.FLOW, "flow": SubFlow(self._goals(inner))}
            letter = inner[0].id[0].lower()
            inputs = [self._input(names[0], given_as=f"{letter}0"), *map(self._input, names[1:])]
            gives = [
                Attribute(name, Role.OUTPUT, rename=f"{letter}{1 + n}") for n, name in enumerate(outputs)
            ]
            kind["handling"] = Handling.MEMOIZED if self._chance(0.1) else Handling.STANDARD
        elif self._chance(0.1):
            kind, inputs = {"type": StepType.WAIT, "wait": self._wait(outputs)}, list(map(self._input, names))
            gives = [Attribute(name, Role.OUTPUT, ValueType.NUMBER) for name in outputs]
            if not kind["wait"].signal:
                gives[0] = Attribute(outputs[0], Role.OUTPUT, rename="woke_at")
        else:
            kind = self._service() if self._chance(0.85) else self._script(outputs)
            inputs = [*map(self._input, names), *self._extras()]
            gives = [Attribute(name, Role.OUTPUT, transform=self._maybe("select", 0.1)) for name in outputs]
            if kind["type"] is StepType.SERVICE and not gives[0].transform and self._chance(0.4):
                gives[0] = replace(gives[0], type=ValueType.NUMBER)
        work = self._work()
        if kind.get("handling") is not Handling.COMPENSATED:
            work = replace(work, compensate=UndoRetries())
        if work.on_failure is OnFailure.CONTINUE:
            gives.append(Attribute("failures", Role.OUTPUT))
        attributes = tuple(sorted(inputs + gives, key=lambda each: each.name))
        predicate = self._maybe("test", 0.12)
        return Step(
            id, id, attributes=attributes, predicate=predicate, work=work, strict=self._chance(0.1), **kind
        )

    def _maybe(self, script, odds):
        return named(script) if self._chance(odds) else None

    def _input(self, name, given_as=None):
        random = self._random
        collect, for_each = random.choice(_COLLECTS), self._chance(0.25)
        if collect is Collect.NONE and (given_as or name.endswith("0")):
            collect = Collect.FIRST
        optional = not given_as and self._chance(0.25)
        return Attribute(
            name,
            Role.OPTIONAL if optional else Role.REQUIRED,
            collect=collect,
            match=self._maybe("test", 0.15),
            for_each=for_each,
            rename=given_as or (f"{name}-renamed" if self._chance(0.1) else None),
            transform=self._maybe("spread", 0.6) if for_each else self._maybe("shrink", 0.15),
            literal="7" if optional and self._chance(0.5) else None,
            deadline=random.choice([0, 30, 5000]) if optional else 0,
            providers=(random.choice(self._givers[name]),)
            if self._givers[name] and self._chance(0.15)
            else (),
        )

    def _extras(self):
        if self._chance(0.1):
            yield Attribute("const", Role.CONST, literal='"fixed"')
        if self._chance(0.1):
            yield Attribute("token", Role.META, meta_key=MetaKey.RECEIPT_TOKEN)
        if self._feeds and self._chance(0.1):
            yield Attribute("seen", Role.FEED, feed_id=self._feeds[0].id)

    def _script(self, outputs):
        handling = Handling.MEMOIZED if self._chance(0.2) else Handling.STANDARD
        return {"type": StepType.SCRIPT, "script": named(" ".join(["give", *outputs])), "handling": handling}

    def _wait(self, outputs):
        random = self._random
        if self._chance(0.25):
            return WaitFor(duration=random.choice([0, 40, 20_000]))
        duration = random.choice([None, 40, 40, 3000])
        otherwise = json.dumps(dict.fromkeys(outputs, -1)) if duration and self._chance(0.6) else None
        key, assignee = random.choice([None, "shared", "shared"]), "finance" if self._chance(0.25) else None
        return WaitFor(duration, signal="go", key=key, otherwise=otherwise, assignee=assignee)

    def _service(self):
        kinds = [Handling.STANDARD, Handling.MEMOIZED, Handling.COMPENSATED]
        handling = self._random.choices(kinds, weights=[3, 1, 6])[0]
        undo = self._action(envelope=True) if handling is Handling.COMPENSATED else None
        invoke = replace(self._action(), request=self._maybe("shape", 0.15))
        if invoke.mode is Mode.SYNC and self._chance(0.3):
            invoke = replace(invoke, response=named("judge"), max_follows=4)
        return {"type": StepType.SERVICE, "http": Http(invoke, undo), "handling": handling}

    def _action(self, envelope=False):
        mode = Mode.ASYNC if self._chance(0.35) else Mode.SYNC
        timeout = self._random.choice([None, 300, 2000])
        when = UndoWhen.ATTEMPTED if envelope and self._chance(0.5) else UndoWhen.SUCCEEDED
        return HttpAction("http://127.0.0.1/", mode=mode, timeout=timeout, envelope=envelope, when=when)

    def _work(self):
        random = self._random
        return WorkConfig(
            max_retries=random.choice([0, 0, 1, 2, None, -1]),
            init_backoff=random.choice([10, 500]),
            backoff_type=random.choice(list(Backoff)),
            parallelism=random.choice([1, 1, 2, 4]),
            memo_ttl=random.choice([None, 500]),
            retry_on=(429,),
            max_concurrency=random.choice([None, None, None, 1, 2]),
            on_failure=OnFailure.CONTINUE if self._chance(0.15) else OnFailure.FAIL,
            compensate=UndoRetries(max_retries=random.choice([None, None, 0, 3])),
        )
