"""Stories in which the catalog changes while a Flow is under way."""

import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import HttpAction, StepType
from argyll.model.definitions.waits import WaitFor
from argyll.model.errors import Conflict
from argyll.model.waiting.signals import Address, Content, SignalRequest
from tests.core.story import SYNC, TIMEOUT, Story, output, service
from tests.support.catalogs import catalog_of

HOUR = 3_600_000
OLD, NEW = SYNC, HttpAction("http://127.0.0.2/", timeout=TIMEOUT)
NOTHING = {"changed": [], "added": [], "removed": [], "kept": []}


def wait(id, needs=(), gives=(), **block):
    return replace(service(id, needs, gives), type=StepType.WAIT, http=None, wait=WaitFor(**block))


def charge(id="charge", at=OLD, gives="charge", **options):
    return service(id, gives=[output(gives, compensated=True)], invoke=at, undo=at, **options)


APPROVAL = wait("approval", ["charge"], ["approved"], signal="go", key="k")
SHIP = service("ship", ["approved"])


class Mending(Story):
    def change(self, *definitions, without=()):
        known = {each.id: each for each in (*self.catalog.steps.values(), *self.catalog.feeds.values())}
        known |= {each.id: each for each in definitions}
        catalog = catalog_of(*(each for id, each in known.items() if id not in without))
        self.catalog = replace(catalog, revision=self.catalog.revision + 1)

    def replan(self, force=(), **inputs):
        """Returns the lists that are not empty. A dry run must have foretold them, and changed nothing."""
        replanning, before = self.engine.replanning, self.versions
        foretold = replanning.replan(self.flow, inputs, force, dry_run=True)
        assert self.versions == before
        answer = replanning.replan(self.flow, inputs, force)
        assert answer == foretold
        self.work()
        return {name: ids for name, ids in answer.to_json().items() if ids}

    def refusal(self, force=(), **inputs):
        before = self.versions
        with pytest.raises(Conflict) as refused:
            self.engine.replanning.replan(self.flow, inputs, force)
        assert self.versions == before
        return str(refused.value)

    def send(self, name="go", key="k", **values):
        self.engine.signals.send(SignalRequest(Address(name, key), Content(values)))
        self.work()

    def called_at(self, step_id):
        """The server of each call, compensations too."""
        calls = (each.call for each in self.attempts if each.call.step_id == step_id)
        return ["new" if call.http.endpoint.startswith(NEW.endpoint) else "old" for call in calls]

    @property
    def versions(self):
        return {id: row.version for id, row in self.flows.items()}


def order(*more, goal="ship"):
    """charge, approval and ship, at the approval."""
    story = Mending(*{each.id: each for each in (charge(), APPROVAL, SHIP, *more)}.values())
    story.start(goal)
    story.answer("charge", charge="c1")
    return story
