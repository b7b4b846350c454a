"""Reading and writing the catalog, and planning from it."""

from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache, partial
from threading import Lock
from typing import NamedTuple

from argyll.core.catalog import revising
from argyll.core.catalog.spaces import selects
from argyll.core.planning.checks import check_start
from argyll.core.planning.planner import Aim, aim_of, make_plan
from argyll.model.catalog import Applied, Bundle, Catalog, Definition, Edits, Kind, Ref
from argyll.model.errors import Invalid
from argyll.model.events import Notice
from argyll.model.limits import Limits
from argyll.model.plans import FlowRequest, Plan
from argyll.model.scripts import ScriptError
from argyll.model.spaces import Space
from argyll.schemas.definitions import dump
from argyll.scripts import Scripts
from argyll.store.interface import Revision, Store

_PLANS_KEPT = 512


class _Cached(NamedTuple):
    """A revision in memory, with the plans that were made from it."""

    catalog: Catalog
    plan: Callable[[Aim], Plan]


class CatalogService:
    """One for each process, shared by its threads."""

    def __init__(
        self,
        store: Store,
        scripts: Scripts,
        limits: Limits,
        announce: Callable[[Sequence[Notice]], None],
    ) -> None:
        self._store = store
        self._scripts = scripts
        self._limits = limits
        self._announce = announce
        self._cached: _Cached | None = None
        self._caching = Lock()
        self._writing = Lock()

    def current(self) -> Catalog:
        """The catalog as the store has it now."""
        known = self._cached.catalog if self._cached else Catalog()
        loaded = self._store.load_catalog(known)
        return loaded if loaded is known else self._cache(loaded, instead_of=known)

    def cached(self) -> Catalog:
        """The catalog as this process last saw it. Even a refusal that rests on it may be out of date."""
        return self._cached.catalog if self._cached else self.current()

    def plan(self, catalog: Catalog, request: FlowRequest) -> Plan:
        aim, cached = aim_of(catalog, request), self._cached
        return (
            cached.plan(aim)
            if cached and cached.catalog is catalog
            else make_plan(catalog, self._limits, aim)
        )

    def plan_to_start(self, catalog: Catalog, request: FlowRequest) -> Plan:
        plan = self.plan(catalog, request)
        check_start(plan, request.init)
        return plan

    def register(self, definition: Definition) -> None:
        self._compile([definition])
        self._write(lambda catalog: revising.registering(catalog, definition))

    def replace(self, definition: Definition) -> None:
        self._compile([definition])
        self._write(lambda catalog: revising.replacing(catalog, definition))

    def delete(self, kind: Kind, id: str) -> None:
        self._write(lambda catalog: revising.deleting(catalog, Ref(kind, id)))

    def apply(self, bundle: Bundle, dry_run: bool = False) -> Applied:
        self._compile(bundle.definitions())
        if dry_run:
            before = self.current()
            edits = revising.applying(before, bundle)
            revising.revise(before, edits, self._scripts.evaluate, before.updated_at)
        else:
            before, edits = self._write(lambda catalog: revising.applying(catalog, bundle))
        return revising.applied(before, bundle, edits)

    def preview_space(self, space: Space) -> list[str]:
        """The ids of the Steps that the Space would select, sorted."""
        self._compile([space])
        steps = self.current().steps.values()
        return sorted(step.id for step in steps if selects(space, step, self._scripts.evaluate))

    def _compile(self, definitions: Iterable[Definition]) -> None:
        for definition in definitions:
            for field, site in revising.sites(definition):
                try:
                    self._scripts.check(site)
                except ScriptError as error:
                    raise Invalid(f"{Ref.to(definition)}: {field}: {error}") from None

    def _write(self, decide: Callable[[Catalog], Edits]) -> tuple[Catalog, Edits]:
        """Commits the edits that `decide` makes of the latest catalog, and returns both."""
        before = self.current()  # a long load, or an outage, is met before others have to wait for us
        revision: Revision | None = None

        def revise(latest: Catalog) -> Revision | None:
            nonlocal before, revision
            before = latest
            if edits := decide(before):
                after = revising.revise(before, edits, self._scripts.evaluate, now)
                revision = Revision(after, edits, revising.events(before, edits, dump))
            return revision

        with self._writing:  # writers queue here, where they hold no connection that Flows need
            now, known = self._store.now(), self.cached()
            notice = self._store.revise_catalog(known, revise)
            if not (revision and notice):
                return before, {}
            self._cache(revision.catalog, instead_of=known)
        self._announce([notice])
        return before, revision.edits

    def _cache(self, catalog: Catalog, instead_of: Catalog) -> Catalog:
        """Keeps the catalog, unless another thread has brought in one as new. Returns the one kept."""
        with self._caching:
            cached = self._cached
            if cached is None or cached.catalog is instead_of or cached.catalog.revision < catalog.revision:
                plan = lru_cache(_PLANS_KEPT)(partial(make_plan, catalog, self._limits))
                cached = self._cached = _Cached(catalog, plan)
            return cached.catalog
