"""People who change the catalog's Steps while Flows run, and between a Flow and its retry.

An address is a port. A Step that has *moved* reaches the same provider there. A *new provider* has a ledger
of its own, and knows neither the keys nor the payments of the last.
"""

from collections import defaultdict
from contextlib import contextmanager, suppress
from urllib.parse import urlsplit

from msgspec.structs import replace

from argyll.model.definitions.catalog import Bundle, Kind
from argyll.model.definitions.steps import (
    Attribute,
    Collect,
    Handling,
    Http,
    HttpAction,
    Role,
    Step,
    StepType,
    UndoRetries,
    UndoWhen,
    WorkConfig,
)
from argyll.model.errors import Conflict, Invalid
from argyll.schemas.definitions import dump, load
from tests.simulation.scripts import named

LATE_INPUT = "extra"  # which no start gives

_MOST_EDITS = 5


class Editors:
    """`on_edit` is called after each change. A catalog that `is_fixed` has promises that name its Steps."""

    def __init__(self, world, is_fixed, on_edit):
        self.versions = []  # the tick, a Step's id, and its definition from then on, or None
        self.renamed = {}  # by a Step's id: that of the one whose work it took over
        self._world, self._on_edit = world, on_edit
        self._edits = 0
        self._providers = {}  # by port
        self._earlier = defaultdict(list)  # by id: the definitions that it has had
        self._kinds = [self._move, *[self._change_provider] * 3, self._configure, self._retime, self._retime]
        self._kinds += [self._add_step] * 2 + [self._add_output, self._revert]
        if not is_fixed:
            self._kinds += [self._rename, self._drop_input, self._need_input, self._require]

    def begin(self):
        self.versions += [(0, id, dump(step)) for id, step in self._world.catalog.steps.items()]

    def see_event(self, flow_id, type, data):
        world = self._world
        odds = {"step_started": 0.1, "flow_failed": 0.2, "flow_deactivated": 0.1}.get(type)
        if odds and self._edits < _MOST_EDITS and world.fault("edits of the catalog", odds):
            self._edits += 1
            world.after(world.random.randrange(100), self._edit, flow_id)

    def provider_at(self, url):
        return self._providers.get(urlsplit(url).port)

    def has_one_provider(self, step_id):
        """Only then is it right to have today's address undo what an earlier one did."""
        steps = [*self._earlier[step_id], self._world.catalog.steps.get(step_id)]
        return len({self.provider_at(each.http.invoke.endpoint) for each in steps if each and each.http}) < 2

    def has_only_moved(self, step_id):
        return bool(self._earlier[step_id]) and self.has_one_provider(step_id)

    @contextmanager
    def without_compensation(self, step_id):
        """Only for a moment, since a Flow that ran the Step so would have nothing to undo it with."""
        step = self._world.catalog.steps[step_id]
        work, http = replace(step.work, compensate=UndoRetries()), replace(step.http, compensate=None)
        self._apply("compensations removed", replace(step, handling=Handling.STANDARD, http=http, work=work))
        yield
        self._apply("compensations put back", step)

    def _edit(self, flow_id):
        """Of Steps that this Flow has, since others may never run."""
        world = self._world
        ids = [id for id in world.plans[flow_id].steps if id in world.catalog.steps]
        for _ in range(world.random.choice([1, 2, 3]) if ids else 0):
            if step := world.catalog.steps.get(world.random.choice(ids)):
                with suppress(Invalid, Conflict):
                    world.random.choice(self._kinds)(step)
        self._on_edit()

    def _apply(self, what, *steps):
        world, before = self._world, self._world.catalog.steps
        world.engine.catalog.apply(Bundle(steps=tuple(load(Kind.STEP, dump(step)) for step in steps)))
        world.totals[what] += 1
        for id in (step.id for step in steps):
            self.versions.append((world.observer.tick, id, dump(world.catalog.steps[id])))
            self._earlier[id] += filter(None, [before.get(id)])

    def _delete(self, step_id):
        self._world.engine.catalog.delete(Kind.STEP, step_id)
        self._world.totals["Steps removed"] += 1
        self.versions.append((self._world.observer.tick, step_id, None))

    # How a Step is called

    def _move(self, step):
        if step.http:
            self._apply("Steps moved", self._elsewhere(step, self.provider_at(step.http.invoke.endpoint)))

    def _change_provider(self, step):
        if step.http:
            self._apply("new providers", self._elsewhere(step, self._world.number()))

    def _elsewhere(self, step, provider):
        self._providers[port := 8000 + len(self._providers)] = provider
        invoke, undo = (
            each and replace(each, endpoint=f"http://127.0.0.1:{port}/")
            for each in (step.http.invoke, step.http.compensate)
        )
        return replace(step, http=replace(step.http, invoke=invoke, compensate=undo))

    def _configure(self, step):
        """Providers store a 500 only for a Step whose retries have an end, so none gains or loses that."""
        random = self._world.random
        work = replace(step.work, init_backoff=random.choice([10, 500]), parallelism=random.choice([1, 2, 4]))
        if work.max_retries != -1:
            work = replace(work, max_retries=random.choice([0, 1, 2]))
        self._apply("changes of work_config", replace(step, work=work))

    def _retime(self, step):
        world = self._world
        if waits := [each for each in world.catalog.steps.values() if each.wait and each.wait.duration]:
            step = step if step in waits else world.random.choice(waits)
            wait = replace(step.wait, duration=world.random.choice([20, 700, 10_000]))
            self._apply("changes of a wait's time", replace(step, wait=wait))

    def _require(self, step):
        if step.http and step.item_outputs:
            require = None if step.require else named(f"accept {step.item_outputs[0].invocation_name}")
            self._apply("changes of require", replace(step, require=require))

    # The wiring

    def _add_step(self, step):
        """It reads what this Step reads, and this one then needs its output, or comes after it."""
        world, number = self._world, self._world.number()
        needs = [each.name for each in _plainly_needed(step)][:1]
        handling = world.random.choice([Handling.COMPENSATED] * 2 + [Handling.STANDARD, Handling.FINAL])
        call = HttpAction("http://127.0.0.1/")
        undo = replace(call, envelope=True, when=world.random.choice(list(UndoWhen)))
        new = Step(
            id := f"N{number}",
            id,
            StepType.SERVICE,
            attributes=(
                *(_like(step, name, Role.REQUIRED) for name in needs),
                _like(step, f"n{number}", Role.OUTPUT),
            ),
            http=Http(call, undo if handling is Handling.COMPENSATED else None),
            handling=handling,
            work=WorkConfig(max_retries=1, init_backoff=50),
        )
        if world.random.random() < 0.3:
            step = replace(step, after=(*step.after, new.id))
        else:
            step = _with(step, _like(step, f"n{number}", Role.REQUIRED))
        self._apply("Steps added", new, step)

    def _add_output(self, step):
        if step.http:
            self._apply("outputs added", _with(step, _like(step, f"o{self._world.number()}", Role.OUTPUT)))

    def _need_input(self, step):
        if LATE_INPUT not in step.collected and not step.flow:
            self._apply("inputs that a start lacked", _with(step, _like(step, LATE_INPUT, Role.REQUIRED)))

    def _drop_input(self, step):
        if len(step.collected) > 1 and not step.flow:
            dropped = self._world.random.choice(list(step.collected.values()))
            kept = tuple(each for each in step.attributes if each is not dropped)
            self._apply("inputs dropped", replace(step, attributes=kept))

    def _revert(self, step):
        """Any Step that was added for the version which it leaves is removed."""
        if changed := [id for id in self._world.catalog.steps if self._earlier[id]]:
            step = self._world.catalog.steps[self._world.random.choice(changed)]
            self._apply("Steps reverted", first := self._earlier[step.id][0])
            for name in sorted({*step.collected, *step.after} - {*first.collected, *first.after}):
                if name.upper() in self._world.catalog.steps and name[0] in "nN":
                    self._delete(name.upper())

    def _rename(self, step):
        """The same work under another id, as when `charge` gives way to `charge-v2`."""
        others = self._world.catalog.steps.values()
        if step.http and not any(step.id in _named_by(each) for each in others):
            self._apply("Steps renamed", new := replace(step, id=f"{step.id}-v{self._world.number()}"))
            self._delete(step.id)
            self.renamed[new.id] = self.renamed.get(step.id, step.id)


def _plainly_needed(step):
    return (each for each in step.having(Role.REQUIRED) if each.collect is not Collect.NONE)


def _like(step, name, role):
    return Attribute(name, role, sensitive=any(each.sensitive for each in step.attributes))


def _with(step, attribute):
    return replace(step, attributes=tuple(sorted((*step.attributes, attribute), key=lambda each: each.name)))


def _named_by(step):
    goals = (goal for goals in step.starts.goals for goal in goals) if step.starts else ()
    return {*step.after, *goals, *(id for each in step.attributes for id in each.providers)}
