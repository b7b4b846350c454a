"""Reading and writing the catalog, and planning from it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import lru_cache, partial
from threading import Lock
from typing import NamedTuple

from argyll.core import catalog as rules
from argyll.core.catalog_spaces import selects
from argyll.core.planner import Aim, aim_of, make_plan
from argyll.core.planner_checks import check_start
from argyll.model.catalog import Applied, Bundle, Catalog, Definition, Edits, Kind, Ref
from argyll.model.errors import Invalid
from argyll.model.events import CATALOG, Notice
from argyll.model.feeds import Feed
from argyll.model.limits import Limits
from argyll.model.plans import FlowRequest, Plan
from argyll.model.schedules import Schedule, ScheduleStatus
from argyll.model.scripts import ScriptError
from argyll.model.spaces import Space
from argyll.schemas.definitions import dump
from argyll.scripts import Scripts
from argyll.store import catalog as stored
from argyll.store import events, feeds, schedules
from argyll.store.database import Connection, Database

_PLANS_KEPT = 512
_WRITE_IDLE_MS = 60_000  # a new selector is tried on every Step while the transaction waits


class _Held(NamedTuple):
    """A revision in memory, with the plans that were made from it."""

    catalog: Catalog
    plan: Callable[[Aim], Plan]


class CatalogService:
    """One for each process, shared by its threads."""

    def __init__(
        self,
        database: Database,
        scripts: Scripts,
        limits: Limits,
        announce: Callable[[Sequence[Notice]], None],
    ) -> None:
        self._database = database
        self._scripts = scripts
        self._limits = limits
        self._announce = announce
        self._held: _Held | None = None
        self._holding = Lock()
        self._writing = Lock()

    def current(self) -> Catalog:
        """The catalog as Postgres has it now."""
        with self._database.connection() as connection:
            return self._load(connection)

    def cached(self) -> Catalog:
        """The catalog as this process last saw it. Even a refusal that rests on it may be out of date."""
        return self._held.catalog if self._held else self.current()

    def plan(self, catalog: Catalog, request: FlowRequest) -> Plan:
        aim, held = aim_of(catalog, request), self._held
        return held.plan(aim) if held and held.catalog is catalog else make_plan(catalog, self._limits, aim)

    def plan_to_start(self, catalog: Catalog, request: FlowRequest) -> Plan:
        plan = self.plan(catalog, request)
        check_start(plan, request.init)
        return plan

    def register(self, definition: Definition) -> None:
        self._compile([definition])
        self._write(lambda catalog: rules.registering(catalog, definition))

    def replace(self, definition: Definition) -> None:
        self._compile([definition])
        self._write(lambda catalog: rules.replacing(catalog, definition))

    def delete(self, kind: Kind, id: str) -> None:
        self._write(lambda catalog: rules.deleting(catalog, Ref(kind, id)))

    def apply(self, bundle: Bundle, dry_run: bool = False) -> Applied:
        self._compile(bundle.definitions())
        if dry_run:
            before = self.current()
            edits = rules.applying(before, bundle)
            rules.revise(before, edits, self._scripts.evaluate, before.updated_at)
        else:
            before, edits = self._write(lambda catalog: rules.applying(catalog, bundle))
        return rules.applied(before, bundle, edits)

    def preview_space(self, space: Space) -> list[str]:
        """The ids of the Steps that the Space would select, sorted."""
        self._compile([space])
        steps = self.current().steps.values()
        return sorted(step.id for step in steps if selects(space, step, self._scripts.evaluate))

    def schedule_status(self, wanted: Collection[Schedule]) -> dict[str, ScheduleStatus]:
        now = self._database.now()
        errors = schedules.errors(self._database, [schedule.id for schedule in wanted])
        return {each.id: ScheduleStatus(each.next_run(now), errors.get(each.id)) for each in wanted}

    def _compile(self, definitions: Iterable[Definition]) -> None:
        for definition in definitions:
            for field, site in rules.sites(definition):
                try:
                    self._scripts.check(site)
                except ScriptError as error:
                    raise Invalid(f"{Ref.to(definition)}: {field}: {error}") from None

    def _write(self, decide: Callable[[Catalog], Edits]) -> tuple[Catalog, Edits]:
        """Commits the edits that `decide` makes of the latest catalog, and returns both."""
        self.current()  # a long load, or an outage, is met before others have to wait for us
        with self._writing:  # writers queue here, where they hold no connection that Flows need
            now = self._database.now()
            with self._database.transaction(_WRITE_IDLE_MS) as connection:
                stored.lock(connection)
                before = self._load(connection)
                if not (edits := decide(before)):
                    return before, edits
                after = rules.revise(before, edits, self._scripts.evaluate, now)
                _save(connection, after, edits)
                recorded = rules.events(before, edits, dump)
                notice = events.append(connection, CATALOG, recorded, after.updated_at)
            self._hold(after, instead_of=before)
        self._announce([notice])
        return before, edits

    def _load(self, connection: Connection) -> Catalog:
        known = self._held.catalog if self._held else Catalog()
        loaded = stored.load(connection, known)
        return loaded if loaded is known else self._hold(loaded, instead_of=known)

    def _hold(self, catalog: Catalog, instead_of: Catalog) -> Catalog:
        """Keeps the catalog, unless another thread has brought in one as new. Returns the one kept."""
        with self._holding:
            held = self._held
            if held is None or held.catalog is instead_of or held.catalog.revision < catalog.revision:
                plan = lru_cache(_PLANS_KEPT)(partial(make_plan, catalog, self._limits))
                held = self._held = _Held(catalog, plan)
            return held.catalog


def _save(connection: Connection, catalog: Catalog, edits: Edits) -> None:
    stored.save(connection, catalog, edits)
    for ref, definition in edits.items():
        if isinstance(definition, Feed):
            feeds.seed(connection, definition, catalog.updated_at)
        elif isinstance(definition, Schedule):
            schedules.reset(connection, definition, catalog.revision, catalog.updated_at)
        elif ref.kind is Kind.SCHEDULE:
            schedules.forget(connection, ref.id)
