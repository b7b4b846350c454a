"""Definitions by revision. Space membership is stored with them, so that loading runs no script."""

from collections.abc import Callable, Iterator, Mapping

from msgspec.structs import replace

from argyll.loops import off_loop
from argyll.model.definitions.catalog import Catalog, Definition, Edits, Kind, Ref
from argyll.model.definitions.connections import subject_of
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.plans import Plan
from argyll.model.definitions.schedules import Schedule
from argyll.model.errors import NotFound
from argyll.model.events import CATALOG, Notice
from argyll.store.forms import formats
from argyll.store.forms.formats import check_format
from argyll.store.forms.structs import decode, encode
from argyll.store.interface.definitions import Revision
from argyll.store.postgres import deeds, due, events, feeds, schedules, traffic, triggers
from argyll.store.postgres.database import HERE, Chapter, Connection

_IDLE_MS = 60_000  # a new selector is tried on every Step while the transaction waits


class PostgresCatalog(Chapter):
    def load(self, known: Catalog) -> Catalog:
        with self._database.connection() as connection:
            return _load(connection, known)

    def revise(self, known: Catalog, revise: Callable[[Catalog], Revision | None]) -> Notice | None:
        with self._database.transaction(_IDLE_MS) as connection:
            connection.execute(f"SELECT FROM catalog WHERE {HERE} FOR UPDATE")
            revision = revise(before := _load(connection, known))
            return _apply(connection, before, revision) if revision else None

    def save_plan(self, plan: Plan) -> None:
        """Stores the plans of its children too, so that each child Flow can load its own."""
        family = {each.hash: each for each in plan.family()}
        self._database.execute(
            """
            INSERT INTO plan SELECT hash, %s, body FROM unnest(%s::text[], %s::text[]) AS _(hash, body)
            ORDER BY hash ON CONFLICT DO NOTHING
            """,
            [formats.NEWEST, list(family), [encode(each) for each in family.values()]],
        )

    def load_plan(self, plan_hash: str) -> Plan:
        [(form, body)] = self._database.rows("SELECT format, body FROM plan WHERE hash = %s", [plan_hash])
        check_format(form)
        return decode(body, Plan)


def _apply(connection: Connection, before: Catalog, revision: Revision) -> Notice:
    after = revision.catalog
    _save(connection, after, {ref: after.find(ref) for ref in (*revision.edits, *revision.marks)})
    deeds.add(connection, revision.deeds, after.updated_at)
    for ref, definition in revision.edits.items():
        if isinstance(definition, Feed):
            feeds.seed(connection, definition, after.updated_at)
        elif isinstance(definition, Schedule):
            schedules.reset(
                connection, definition, before.schedules.get(ref.id), after.revision, after.updated_at
            )
        elif ref.kind is Kind.SCHEDULE:
            schedules.forget(connection, ref.id)
        elif ref.kind is Kind.TRIGGER:
            triggers.revise(connection, ref.id, after.triggers.get(ref.id))
        elif ref.kind is Kind.CONNECTION and definition:
            traffic.keep_version(connection, after.connections[ref.id])
        elif ref.kind is Kind.CONNECTION:
            due.resume(connection, subject_of(ref.id))
        elif ref.kind is Kind.STEP and definition is None:
            due.resume(connection, ref.id)
    return events.append(connection, CATALOG, revision.events, after.updated_at)


def _load(connection: Connection, known: Catalog) -> Catalog:
    """The stored catalog, reading only what has changed since `known`; `known` itself if nothing has."""
    if not (row := connection.execute(f"SELECT revision, updated_at FROM catalog WHERE {HERE}").fetchone()):
        raise NotFound("the namespace has been deleted")
    revision, updated_at = row
    if (revision, updated_at) == (known.revision, known.updated_at):
        return known
    # A revision that hasn't moved forward means that the database was restored from a backup.
    return off_loop(_load_changes, connection, known if revision > known.revision else Catalog())


def _save(connection: Connection, catalog: Catalog, edits: Edits) -> None:
    """Stores the edits that led to this revision, under the caller's lock."""
    connection.cursor().executemany(
        """
        INSERT INTO definition (kind, id, revision, format, body, memberships, owner)
        VALUES (%s, %s, %s, %s, %s, %s, %s)
        ON CONFLICT (kind, id, namespace) DO UPDATE SET (revision, format, body, memberships, owner)
            = (excluded.revision, excluded.format, excluded.body, excluded.memberships, excluded.owner)
        """,
        [
            (
                ref.kind.value,
                ref.id,
                catalog.revision,
                formats.NEWEST,
                new and encode(new),
                _memberships(catalog, ref),
                catalog.owners.get(ref),
            )
            for ref, new in edits.items()
        ],
    )
    connection.execute(
        f"UPDATE catalog SET revision = %s, updated_at = %s, is_polled = %s WHERE {HERE}",
        [catalog.revision, catalog.updated_at, catalog.is_polled],
    )


def _load_changes(connection: Connection, known: Catalog) -> Catalog:
    # One statement, so that the rows are exactly those of the revision that comes with them.
    rows = connection.execute(
        f"""
        SELECT catalog.revision, updated_at, kind, id, definition.revision, format, body, memberships, owner
        FROM catalog LEFT JOIN definition ON definition.{HERE} AND definition.revision > %s
        WHERE catalog.{HERE}
        """,
        [known.revision],
    ).fetchall()
    edits: dict[Ref, Definition | None] = {}
    written: dict[Ref, tuple[int, list[str]]] = {}
    marks: dict[Ref, str | None] = {}
    for _, _, kind, id, revision, form, body, memberships, owner in rows:
        if kind is not None:
            check_format(form)
            ref = Ref(Kind(kind), id)
            edits[ref] = body and decode(body, ref.kind.model)
            written[ref], marks[ref] = (revision, memberships), owner
    return replace(known.edited(edits, _joined(written), marks), revision=rows[0][0], updated_at=rows[0][1])


def _memberships(catalog: Catalog, ref: Ref) -> list[str]:
    if ref.kind is Kind.SPACE:
        return sorted(catalog.members.get(ref.id, ()))
    if ref.kind is Kind.STEP:
        return [space_id for space_id, step_ids in catalog.members.items() if ref.id in step_ids]
    return []


def _joined(written: Mapping[Ref, tuple[int, list[str]]]) -> Iterator[tuple[str, str]]:
    """The (Space id, Step id) pairs that a row names, unless their other side was written later."""
    for ref, (revision, ids) in written.items():
        for id in ids:
            other = Ref(Kind.STEP if ref.kind is Kind.SPACE else Kind.SPACE, id)
            if other not in written or written[other][0] <= revision:
                yield (ref.id, id) if ref.kind is Kind.SPACE else (id, ref.id)
