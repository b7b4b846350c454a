from contextlib import contextmanager
from uuid import uuid4

from argyll.model.audit import Act, Actor, AuditAction, AuditEntry, AuditQuery, Deed, acting
from tests.store.writer import NOW, ODD

ANN = Actor("ann", "ticket-9")


def deed(action="cancel", target="flow/f", note=None, by=ANN):
    return Deed(by, AuditAction(action), target, note, uuid4().hex)


@contextmanager
def asked_to(action, target):
    with acting(Act(ANN, deed(action, target))):
        yield


def found(store, **query):
    return [entry for _, entry in store.audit.entries(AuditQuery(**query))]


def test_an_entry_is_written_only_if_its_change_is(writer, store):
    writer.commit("f")
    loser = writer.change("f", deeds=[deed("retry")])
    writer.commit("f", deeds=[deed(note=ODD)])
    assert store.write([loser]) == set()
    assert found(store) == [AuditEntry(NOW, "ann", "ticket-9", "cancel", "flow/f", ODD)]


def test_several_commits_of_one_request_make_one_entry(writer, store):
    resolving = deed("resolve")
    for id in "fg":
        writer.commit(id, deeds=[resolving])
    assert len(found(store)) == 1


def test_any_other_write_has_an_entry_only_if_it_changes_something(store):
    for action in ("resume", "pause", "pause", "resume", "resume"):
        with asked_to(action, "step/a"):
            store.due.set_paused("a", action == "pause")
            store.due.paused()
    assert [each.action for each in found(store)] == ["resume", "pause"]


def test_entries_are_found_newest_first_by_each_filter(writer, store):
    deep = f"flow/{'child:' * 2000}"
    for each in (deed(), deed("retry", deep, by=Actor(ODD)), deed("retry", f"{deep}x", by=Actor())):
        writer.commit("f", deeds=[each])
        writer.wait(10)
    third, second, first = found(store)
    assert (first.at, second.actor, third.actor) == (NOW, ODD, "anonymous")
    assert found(store, action="retry") == [third, second]
    assert found(store, actor=ODD) == found(store, target=deep) == [second]
    assert found(store, since=NOW + 10, until=NOW + 20) == [second]
    (cursor, _), _ = store.audit.entries(AuditQuery(limit=1))
    assert found(store, cursor=cursor) == [second, first]
