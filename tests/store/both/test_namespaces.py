from msgspec.structs import replace

from argyll.model.definitions.catalog import Catalog
from argyll.model.events import CATALOG, flow_key
from argyll.model.flows.due import DueKey, DueTime
from argyll.model.flows.holds import Hold, HoldKind
from argyll.model.operations.namespaces import Directory, Namespace
from argyll.store.interface.namespaces import Need
from tests.store.writer import NOW, ODD, Writer, ended
from tests.support.catalogs import step


def create(store, id, **fields):
    assert store.namespaces.save(store.namespaces.load(Directory()), Namespace(id, id, **fields))
    return store.namespaces.load(Directory()).get(id)


def test_a_save_counts_only_if_the_directory_is_as_it_was_read(store):
    created = create(store, "saved", secrets=("ARGYLL_SECRET_A*",))
    known = store.namespaces.load(Directory())
    assert store.namespaces.load(known) is known

    assert store.namespaces.save(known, Namespace("saved", ODD))
    assert not store.namespaces.save(known, Namespace("saved", "late"))
    assert store.namespaces.load(known).get("saved") == Namespace("saved", ODD, (), created.number)


def test_only_an_empty_namespace_is_deleted_and_its_id_then_begins_anew(store):
    old = create(store, "deleted")
    inside = Writer(store.of(old.number), None)
    assert not store.namespaces.delete(old)
    inside.commit("f", ended(NOW))
    inside.define(without=[step("a")])
    assert not store.namespaces.delete(old)
    inside.store.deleting.delete([inside.store.deleting.family(flow_key("f"))])

    assert store.namespaces.delete(old)
    assert list(store.of(old.number).events.read(CATALOG, 0, None)) == []
    new = create(store, "deleted")
    assert new.number != old.number and store.of(new.number).catalog.load(Catalog()).revision == 0


def test_the_namespaces_that_need_a_worker_are_found(store):
    overdue, held, idle = (create(store, id).number for id in ("overdue", "held", "idle"))
    hold, key = Hold(HoldKind.PAUSED, "a"), DueKey.work("t")
    Writer(store.of(overdue), None).commit("f", ended(NOW), owed={key: DueTime(NOW, needs_worker=True)})
    Writer(store.of(held), None).commit("f", owed={key: DueTime(NOW, needs_worker=True, hold=hold)})

    found = {need: store.namespaces.needing(need, NOW + 60_000) for need in Need}
    assert found[Need.SWEEP] >= {overdue, held} and overdue in found[Need.RETENTION]
    assert not any(idle in numbers for numbers in found.values())


def test_a_catalog_is_polled_while_it_has_a_health_url(store):
    number = create(store, "polled").number
    inside = Writer(store.of(number), None)
    assert number not in store.namespaces.polled()
    plain = step("b")
    inside.define(with_health := replace(plain, http=replace(plain.http, health="http://b/ok")))
    assert store.namespaces.polled()[number] == inside.catalog.revision
    inside.define(without=[with_health])
    assert number not in store.namespaces.polled()
