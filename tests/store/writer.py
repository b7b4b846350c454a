"""Makes the commits that a test of a store needs, by hand and without the rules."""

from types import SimpleNamespace

from msgspec.structs import replace

from argyll.core.catalog.revising import revise
from argyll.core.planning.planner import aim_of, make_plan
from argyll.model.definitions.catalog import Catalog, Ref
from argyll.model.events import Event, EventType, flow_key
from argyll.model.flows.effects import Effects
from argyll.model.flows.failures import Code, Failure
from argyll.model.flows.state import FlowEnd, Head, Parent, Start
from argyll.model.limits import Limits
from argyll.store.changes import Change, FoldedFeed, Staged
from argyll.store.forms.encryption import NO_KEYS
from argyll.store.interface.definitions import Revision
from argyll.store.postgres.store import PostgresStore
from tests.support.catalogs import request, step

NOW = 1_800_000_000_000
MINUTE, HOUR, DAY = 60_000, 3_600_000, 86_400_000
REFUSED = Failure(Code.REFUSED, "no", ("a",))
ODD = "a'b\"\\%\0\ud800é☃\n"  # a user's text


def event(kind=EventType.ATTRIBUTE_SET, **data):
    return Event(kind, data)


def ended(at, failure=None):
    """The fields of a head that deactivated then."""
    return {"end": FlowEnd(at, failure=failure, deactivated_at=at)}


def tagged(*tags):
    return {"start": Start(tags=tags)}


class Writer:
    """Time passes only by `wait`. The catalog has the Step "a", which is the goal of every Flow."""

    def __init__(self, store, clock):
        self.store, self._clock = store, clock
        self.define(step("a"))
        self.plan = make_plan(self.catalog, Limits(), aim_of(self.catalog, request("a")))
        store.catalog.save_plan(self.plan)

    @classmethod
    def on_postgres(cls, database, keys=NO_KEYS):
        clock = SimpleNamespace(clock=NOW)
        database.now = database.guess_now = lambda: clock.clock
        return cls(PostgresStore(database, keys), clock)

    def wait(self, ms):
        self._clock.clock += ms

    def define(self, *definitions, without=()):
        edits = {Ref.to(each): each for each in definitions} | dict.fromkeys(map(Ref.to, without))

        def edit(latest):
            self.catalog = revise(latest, edits, None, self.store.now())
            return Revision(self.catalog, edits, [event(EventType.STEP_UPDATED)])

        return self.store.catalog.revise(Catalog(), edit)

    def change(self, flow_id, head=(), records=(), starts=(), **effects):
        """The Flow's next change, or its first. `starts` has the ids of new children, such as "f:child"."""
        flow = self.store.load_flow(flow_key(flow_id)) or self._new(flow_id)
        flow.head = replace(flow.head, **dict(head))
        relatives = [Staged(new := self._new(id), new.stage({})) for id in starts]
        effects, rows = Effects(**effects), flow.stage(dict(records)) or {}
        now, revision = self.store.now(), self.catalog.revision
        return Change(flow, rows, relatives, effects, effects.events, now, revision, goals=("a",))

    def commit(self, flow_id, *given, **named):
        change = self.change(flow_id, *given, **named)
        assert self.store.write([change]) == {flow_key(flow_id)}
        return change

    def fold(self, address, value, flow_id="f"):
        change = self.change(flow_id)
        with self.store.lock_feeds([address], MINUTE) as locked:
            assert locked.write([change], [self.folded(locked.states[0], value, flow_id)])

    def folded(self, state, value, flow_id="f"):
        after = replace(
            state, value=value, updated_at=self.store.now(), next_sequence=state.next_sequence + 1
        )
        return FoldedFeed(after, [event(EventType.FEED_FOLDED, flow_id=flow_id, value=value)])

    def _new(self, flow_id):
        now, (root_id, *below) = self.store.now(), flow_id.split(":")
        parent = Parent(root_id, "a", "token") if below else None
        head = Head(flow_id, self.plan.hash, "seed", now, now, parent=parent)
        return self.store.new_flow(head, flow_key(root_id) if below else None)
