"""Two worlds of one seed, in one of which values are sensitive, must take the same course."""

import pytest
from msgspec.structs import replace

from argyll.model.calls.attempts import Response, Success
from argyll.model.definitions.echoes import Secrets
from argyll.model.definitions.sensitive import MASK, Sensitive
from argyll.model.definitions.steps import Handling, Role, ValueType
from tests.core.story import required, service
from tests.simulation.checker.history import Entry
from tests.simulation.observer import is_root
from tests.simulation.world import World
from tests.support.catalogs import catalog_of

CARD, SECRET = "5105105105105100", "hush-hush-hush"


@pytest.fixture(autouse=True)
def every_value_is_guarded_against_guesses(monkeypatch):
    """A sensitive value that is given again counts as new. So that the courses agree, any other does too."""
    monkeypatch.setattr(Sensitive, "covers", lambda *_: True)


class Gossip(World):
    """Its services repeat the root's card, their own secret, and whichever of the two they are sent."""

    def __init__(self, seed, is_private):
        super().__init__(seed)
        self._secrets = Secrets(frozenset([SECRET] * is_private))
        request, invoke = self._definitions.request, self._services._invoke

        def with_card():
            return replace(plain := request(), init=plain.init | {"card": [CARD]})

        self._definitions.request = with_card
        self._services._invoke = lambda call: self._repeat(call, invoke(call))
        self._operators.can_read = lambda *_: False  # this secret is in no header, where `resolve` looks

    def _repeat(self, call, verdict):
        known = [text for text in (CARD, SECRET) if text in repr(call.body)]
        known += [CARD] * call.flow_id.startswith("flow-") * is_root(call.flow_id) + [SECRET] * _has_secret(
            call
        )
        for name in verdict.body if known and verdict.status == 200 else ():
            if self.random.random() < 0.4:
                verdict.body[name] = f"{self.number()} is about {self.random.choice(known)}"
        return verdict

    def _with_secrets(self, call, result):
        has_body = isinstance(result, Success | Response)
        return replace(result, secrets=self._secrets) if has_body and _has_secret(call) else result

    def _report(self, worker, attempt, result, sent_at):
        super()._report(worker, attempt, self._with_secrets(attempt.call, result), sent_at)

    def call_back(self, call, verdict, retry=False):
        super().call_back(call, self._with_secrets(call, verdict), retry)


def _has_secret(call):
    return call.step_id[-1] in "02468"


def run(world, sensitive, *others):
    """Neither world has what the catalog refuses for a sensitive name."""

    def adapted(step):
        kept = [each for each in step.attributes if each.role not in (Role.CONST, Role.FEED)]
        handling = Handling.STANDARD if step.handling is Handling.MEMOIZED else step.handling
        attributes = tuple(replace(each, sensitive=sensitive, type=ValueType.ANY) for each in kept)
        return replace(step, attributes=attributes, handling=handling)

    world.catalog = catalog_of(
        *map(adapted, world.catalog.steps.values()), *world.catalog.triggers.values(), *others
    )
    # Masking reads more records, and so finds sooner that a kept Flow is stale. The dice would then differ.
    world.workers_keep_flows = False
    world.run()
    return [Entry(tick, *each) for tick, each in enumerate(world.observer.entries)]


def course(entries):
    """Calls with all that they carry, and which event came when."""
    return [
        (each.flow, each.type, each.data if each.type == "call" else each.data.get("token"))
        for each in entries
    ]


SEEDS = pytest.mark.parametrize("seed", [*range(1, 20), *range(21, 27)])  # every twentieth only keeps stock


@SEEDS
def test_services_get_the_same_calls_and_events_show_no_value(seed):
    plain, private = run(World(seed), sensitive=False), run(World(seed), sensitive=True)
    assert course(private) == course(plain)
    for entry in private:
        for field in ("inputs", "outputs", "result"):
            assert all(value == MASK for value in entry.data.get(field, {}).values()), entry


@SEEDS
def test_copies_and_secrets_reach_services_whole_and_are_stored_nowhere_in_the_open(seed):
    vault = service("vault", ["card"]), service("vault", [required("card", sensitive=True)])
    plain = run(Gossip(seed, is_private=False), False, vault[0])
    private = run(world := Gossip(seed, is_private=True), False, vault[1])
    assert course(private) == course(plain)
    shown = repr([[each for each in private if each.type != "call"], world.store.flows, world.store.due.rows])
    assert CARD not in shown and SECRET not in shown
