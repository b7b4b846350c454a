"""Reading and writing the catalog, and planning from it."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from threading import Lock
from typing import NamedTuple, TypeAlias

from msgspec.structs import replace

from argyll.core.catalog import feed_changes, owning, permissions, revising, warnings
from argyll.core.catalog.owning import Ownership
from argyll.core.catalog.revising import selects
from argyll.core.kinds import kind_of
from argyll.core.planning.planner import Aim, aim_of, check_start, make_plan
from argyll.core.replan.revising import Reviser
from argyll.loops import may_take_long
from argyll.model.answers import Applied, ApplyWarning
from argyll.model.audit import current_act
from argyll.model.calls.attempts import Action
from argyll.model.definitions.catalog import Bundle, Catalog, Definition, Edits, Kind, Marks, Ref, Space
from argyll.model.definitions.feeds import Feed, FeedAddress, OnChange, ValueQuery
from argyll.model.definitions.plans import FlowRequest, Plan
from argyll.model.definitions.scripts import ScriptError, Site
from argyll.model.definitions.sensitive import HOW_TO_MAKE_ONE
from argyll.model.definitions.steps import Step
from argyll.model.errors import Conflict, Invalid, Stale
from argyll.model.events import Notice
from argyll.model.limits import Limits
from argyll.model.operations.access import AccessRole
from argyll.schemas.definitions import dump
from argyll.scripts import Scripts
from argyll.store.interface import Store
from argyll.store.interface.definitions import Revision

_UNTIL = "flow.repeat.until"
_PLANS_KEPT = 512
_ADMIN = AccessRole.ADMIN

_Decide: TypeAlias = Callable[[Catalog], tuple[Edits, Marks]]
_NO_OWNER = Ownership()


class _Cached(NamedTuple):
    """A revision in memory, with the plans that were made from it."""

    catalog: Catalog
    plan: Callable[[Aim], Plan]
    reviser: Reviser


class _Write(NamedTuple):
    before: Catalog
    after: Catalog
    edits: Edits
    marks: Marks

    @property
    def refs(self) -> list[Ref]:
        return list({**self.edits, **self.marks})


class CatalogService:
    """One for each process, shared by its threads."""

    def __init__(
        self,
        store: Store,
        scripts: Scripts,
        limits: Limits,
        announce: Callable[[Sequence[Notice]], None],
        takes_callbacks: bool = True,
        check_secrets: Callable[[Sequence[Definition]], None] = lambda _: None,
    ) -> None:
        self._store = store
        self._scripts = scripts
        self._limits = limits
        self._announce = announce
        self._takes_callbacks = takes_callbacks
        self._check_secrets = check_secrets
        self._cached: _Cached | None = None
        self._caching = Lock()
        self._writing = Lock()

    def current(self) -> Catalog:
        """The catalog as the store has it now."""
        known = self._cached.catalog if self._cached else Catalog()
        loaded = self._store.catalog.load(known)
        return loaded if self._cached and loaded is known else self._cache(loaded, instead_of=known)

    def cached(self) -> Catalog:
        """The catalog as this process last saw it. Even a refusal that rests on it may be out of date."""
        return self._cached.catalog if self._cached else self.current()

    def plan(self, catalog: Catalog, request: FlowRequest) -> Plan:
        aim, cached = aim_of(catalog, request), self._cached
        return cached.plan(aim) if cached and cached.catalog is catalog else self._make_plan(catalog, aim)

    def plan_to_start(self, catalog: Catalog, request: FlowRequest) -> Plan:
        plan = self.plan(catalog, request)
        check_start(plan, request.init)
        return plan

    def reviser(self) -> Reviser:
        """For Flows under way, by the catalog as the store has it now."""
        self.current()
        assert self._cached
        return self._cached.reviser

    def register(self, definition: Definition, role: AccessRole = _ADMIN) -> list[ApplyWarning]:
        return self._put([definition], revising.registering, OnChange.BY_VERSION, role).warnings

    def replace(
        self,
        definition: Definition,
        feeds: OnChange = OnChange.BY_VERSION,
        role: AccessRole = _ADMIN,
        ownership: Ownership = _NO_OWNER,
    ) -> list[ApplyWarning]:
        return self._put([definition], revising.replacing, feeds, role, ownership).warnings

    def delete(self, kind: Kind, id: str, role: AccessRole = _ADMIN) -> None:
        self._check_keeps_no_rows(Ref(kind, id))
        self._write(
            lambda catalog: (
                permissions.permitted(role, catalog, revising.deleting(catalog, Ref(kind, id))),
                {},
            ),
            role,
        )

    def apply(
        self,
        bundle: Bundle,
        dry_run: bool = False,
        feeds: OnChange = OnChange.REFUSE,
        role: AccessRole = _ADMIN,
        ownership: Ownership = _NO_OWNER,
    ) -> Applied:
        return self._put(bundle.definitions(), revising.applying, feeds, role, ownership, dry_run)

    def preview_space(self, space: Space) -> list[str]:
        """The ids of the Steps that the Space would select, sorted."""
        self._compile([space])
        steps = self.current().steps.values()
        return sorted(step.id for step in steps if selects(space, step, self._scripts.evaluate))

    def _check_keeps_no_rows(self, ref: Ref) -> None:
        trigger = self.current().triggers.get(ref.id) if ref.kind is Kind.TRIGGER else None
        if trigger and trigger.outbox and (kept := self._store.triggers.statuses([ref.id])[ref.id].failures):
            raise Conflict(
                f"{ref} has the only copy of {kept:,} failed rows of its outbox:"
                " replay them first, with a script that returns null for any that are to be dropped"
            )

    def _to_prune(self, given: Sequence[Definition], ownership: Ownership, feeds: OnChange) -> list[Ref]:
        """Raises Conflict if one of them holds something that would be lost."""
        if not ownership.prune:
            return []
        refs = owning.pruned(catalog := self.current(), given, ownership)
        for ref in refs:
            self._check_keeps_no_rows(ref)
            if isinstance(feed := catalog.find(ref), Feed):
                feed_changes.check_may_be_pruned(feed, feeds, self._stored({feed.address()})[feed.address()])
        return refs

    def _compile(self, definitions: Iterable[Definition]) -> None:
        for definition in definitions:
            for field, site in revising.sites(definition):
                self._check(definition, field, site)

    def _compile_loops(self, given: Sequence[Definition]) -> None:
        """Only a plan tells which Attributes a pass has, so until then a name of any Step's will do."""
        steps = [each for each in given if isinstance(each, Step)]
        for step in steps:
            if repeat := step.repeat:
                known = (
                    each for other in (*steps, *self.current().steps.values()) for each in other.attributes
                )
                site = step.until_site(each for each in known if each.name in repeat.until.text)
                self._check(step, _UNTIL, site)

    def _check(self, definition: Definition, field: str, site: Site) -> None:
        try:
            self._scripts.check(site)
        except ScriptError as error:
            raise Invalid(f"{Ref.to(definition)}: {field}: {error}") from None

    def _check_can_encrypt(self, definitions: Iterable[Definition]) -> None:
        for each in definitions:
            if isinstance(each, Step) and each.marked_sensitive and not self._store.encryption:
                raise Invalid(
                    f"{Ref.to(each)}: {each.marked_sensitive[0]!r} is sensitive,"
                    f" which needs an encryption key: {HOW_TO_MAKE_ONE}"
                )

    def _check_takes_callbacks(self, definitions: Iterable[Definition]) -> None:
        for each in () if self._takes_callbacks else definitions:
            if isinstance(each, Step) and any(
                kind_of(each).takes_callback(each, action) for action in Action
            ):
                raise Invalid(
                    f"{Ref.to(each)} reports by callback, so set WEBHOOK_BASE_URL, for web and the workers,"
                    " to the address at which services reach the engine"
                )

    def _put(
        self,
        given: Sequence[Definition],
        edit: Callable[..., Edits],
        feeds: OnChange,
        role: AccessRole,
        ownership: Ownership = _NO_OWNER,
        dry_run: bool = False,
    ) -> Applied:
        permissions.check_may_store(role, given)
        self._compile(given)
        self._compile_loops(given)
        self._check_can_encrypt(given)
        self._check_takes_callbacks(given)
        self._check_secrets(given)
        has_feeds = any(isinstance(each, Feed) for each in given)

        def decide(catalog: Catalog) -> tuple[Edits, Marks]:
            if pruned != owning.pruned(catalog, given, ownership):
                raise Stale
            if not wanted >= feed_changes.addresses(catalog, given):
                raise Stale  # another writer has changed one of these Feeds since they were read
            homed = (
                feed_changes.with_home(catalog, each, feeds, stored) if isinstance(each, Feed) else each
                for each in given
            )
            edits = permissions.permitted(role, catalog, {**edit(catalog, *homed), **dict.fromkeys(pruned)})
            return edits, owning.marks(catalog, given, edits, ownership)

        while True:
            # Read first, so that the write needs no second connection while it holds the catalog's lock.
            wanted = feed_changes.addresses(self.current(), given) if has_feeds else set()
            stored, pruned = self._stored(wanted), self._to_prune(given, ownership, feeds)
            with suppress(Stale):
                before, after, edits, _ = write = (
                    self._revised(self.current(), decide, role, 0) if dry_run else self._write(decide, role)
                )
                break
        found = [
            *warnings.about_changes(before, after, edits, stored),
            *warnings.about_definitions(before, after, given, self._scripts.evaluate, self._limits),
        ]
        return replace(
            revising.applied(before, given, edits),
            warnings=found,
            deleted=[ref.path for ref in pruned] if ownership.prune else None,
            changes=revising.changed_fields(before, after, write.refs, dump) or None if dry_run else None,
        )

    def _stored(self, addresses: set[FeedAddress]) -> feed_changes.Stored:
        feeds, stored = self._store.feeds, {}
        for state in feeds.read(addresses) if addresses else ():
            keys = feeds.keyed_values(state.address, ValueQuery(limit=1)) if state.keyed else ()
            stored[state.address] = keys[0] if keys else state
        return stored

    def _revised(self, before: Catalog, decide: _Decide, role: AccessRole, now: int) -> _Write:
        edits, marks = decide(before)
        after = (
            revising.revise(before, edits, self._scripts.evaluate, now, marks) if edits or marks else before
        )
        permissions.check_stays_sensitive(role, before, after, edits)
        return _Write(before, after, edits, marks)

    def _write(self, decide: _Decide, role: AccessRole) -> _Write:
        """Commits the edits that `decide` makes of the latest catalog."""
        before = self.current()  # a long load, or an outage, is met before others have to wait for us
        write = _Write(before, before, {}, {})

        def revise(latest: Catalog) -> Revision | None:
            nonlocal write
            write = self._revised(latest, decide, role, now)
            events, deeds = revising.records(latest, write.after, write.refs, current_act().by, dump)
            return Revision(write.after, write.edits, events, write.marks, deeds) if events else None

        with self._writing:  # writers queue here, where they hold no connection that Flows need
            now, known = self._store.now(), self.cached()
            if not (notice := self._store.catalog.revise(known, revise)):
                return write
            self._cache(write.after, instead_of=known)
        self._announce([notice])
        return write

    def _make_plan(self, catalog: Catalog, aim: Aim) -> Plan:
        may_take_long()
        self._check_loops(plan := make_plan(catalog, self._limits, aim))
        return plan

    def _check_loops(self, plan: Plan) -> None:
        for part in plan.family():
            for step_id, site in part.until_sites.items():
                self._check(part.steps[step_id], _UNTIL, site)

    def _cache(self, catalog: Catalog, instead_of: Catalog) -> Catalog:
        """Keeps the catalog, unless another thread has brought in one as new. Returns the one kept."""
        with self._caching:
            cached = self._cached
            if cached is None or cached.catalog is instead_of or cached.catalog.revision < catalog.revision:
                plan = lru_cache(_PLANS_KEPT)(partial(self._make_plan, catalog))
                cached = self._cached = _Cached(
                    catalog, plan, Reviser(catalog, self._limits, self._check_loops)
                )
            return cached.catalog
