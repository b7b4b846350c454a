"""A few purchases on runners that are killed. The judge passes them, and objects to each forgery."""

import copy
import threading

import pytest

from tests.soak import purchases
from tests.support import Stack


@pytest.fixture(scope="module")
def books():
    with Stack() as stack:
        run = purchases.Purchases(stack, stack.api, ["worker"], ["web", "web"], seed=1)
        run.run(24, lambda share: True, threading.Event())
        return run.books()


def test_no_promise_is_broken(books):
    assert (len(books.committed), list(purchases.breaches(books))) == (20, [])


def one(books, status):
    """A purchase that ended so."""
    return next(n for n, [flow] in books.flows.items() if flow["status"] == status)


def undo_of(books):
    entries = books.entries[one(books, "failed")]
    return entries, next(entry for entry in entries if entry[2])


def an_undo_never_ran(books):
    entries, undo = undo_of(books)
    entries.remove(undo)


def an_undo_ran_twice(books):
    entries, undo = undo_of(books)
    entries.append(undo)


@pytest.mark.parametrize(
    ("forge", "objection"),
    [
        (lambda books: books.committed.pop(), "was not committed"),
        (lambda books: books.flows.popitem(), "has 0 Flows"),
        (lambda books: books.flows[1].extend(books.flows[1]), "has 2 Flows"),
        (lambda books: setattr(books, "rows_left", 1), "never took effect"),
        (lambda books: books.entries[one(books, "completed")].append((0, "debit", None)), "completed, but"),
        (lambda books: books.entries[one(books, "completed")].pop(), "completed, but"),
        (an_undo_never_ran, "did not complete, but"),
        (an_undo_ran_twice, "did not complete, but"),
        (lambda books: books.flows[1][0].update(status="active"), "with no cause"),
        (lambda books: books.flows[1][0].update(attention=1), "needs attention"),
    ],
)
def test_the_judge_objects_to_a_forgery(books, forge, objection):
    forge(forged := copy.deepcopy(books))
    assert any(objection in breach for breach in purchases.breaches(forged))
