"""The service that the saga page offers for `when: attempted`."""

import sqlite3
from contextlib import closing

import pytest

from tests.docs.pages import ROOT, blocks


@pytest.fixture
def post(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    [source] = blocks(ROOT / "docs/how-to/saga.md", "python")
    exec(source, module := {"__name__": "payments"})

    def posting(path, key):
        headers = {"Idempotency-Key": key, "Argyll-Receipt-Token": key.partition(":")[0]}
        return module["app"].test_client().post(path, headers=headers, json={"amount": 35})

    return posting


def balance():
    with closing(sqlite3.connect("ledger.db")) as db:
        return db.execute("SELECT total(amount) FROM entry").fetchone()[0]


def test_a_repeated_charge_is_made_once(post):
    assert post("/charge", "a").json == post("/charge", "a").json == {"charge_id": "c-1"}
    assert balance() == 35


def test_a_charge_is_refunded_once_under_any_keys_and_no_other_is(post):
    post("/charge", "a")
    post("/charge", "b")
    for key in ("a:compensate", "a:compensate", "a:compensate:late"):
        assert post("/refund", key).status_code == 200
        assert balance() == 35


def test_a_charge_that_its_refund_overtook_is_refused(post):
    post("/refund", "a:compensate")
    refusal = post("/charge", "a")
    assert (refusal.status_code, refusal.mimetype, balance()) == (422, "application/problem+json", 0)
