"""The role `runner` and the mark `sensitive`."""

import pytest

from argyll.engine.catalog import CatalogService
from argyll.model.definitions.catalog import Bundle, Kind
from argyll.model.errors import Forbidden
from argyll.model.limits import Limits
from argyll.model.operations.access import AccessRole
from argyll.schemas.base import read
from argyll.schemas.steps import StepSchema
from argyll.scripts import Scripts
from argyll.store.forms.encryption import Keys
from argyll.store.postgres.store import PostgresStore

RUNNER = AccessRole.RUNNER


def taking_card(id, **mark):
    return read(
        StepSchema(), {"id": id, "type": "runner", "attributes": {"card": {"role": "required"} | mark}}
    )


@pytest.fixture
def catalog(database):
    store = PostgresStore(database, Keys((bytes(32),)))
    catalog = CatalogService(store, Scripts(Limits()), Limits(), lambda _: None)
    catalog.register(taking_card("charge", sensitive=True), RUNNER)
    return catalog


def test_only_an_admin_takes_the_last_mark_off_a_name_in_use(catalog):
    plain = taking_card("charge")
    catalog.register(taking_card("refund"))
    for change in (
        lambda: catalog.replace(plain, role=RUNNER),
        lambda: catalog.apply(Bundle((plain,)), dry_run=True, role=RUNNER),
        lambda: catalog.delete(Kind.STEP, "charge", RUNNER),
    ):
        with pytest.raises(Forbidden, match="'card' would stay in use, and no longer be sensitive"):
            change()
    assert catalog.current().sensitive.names == ("card",)
    catalog.replace(plain)
    assert not catalog.current().sensitive


def test_a_runner_may_move_the_mark_or_drop_it_with_the_name(catalog):
    catalog.apply(Bundle((taking_card("charge"), taking_card("refund", sensitive=True))), role=RUNNER)
    catalog.delete(Kind.STEP, "charge", RUNNER)
    catalog.delete(Kind.STEP, "refund", RUNNER)
    assert not catalog.current().steps
