"""What makes it impossible for a query to forget its namespace."""

import re
from pathlib import Path

import argyll
from argyll.store.postgres import views

OF_THE_DEPLOYMENT = {"listening", "migration", "namespace", "namespace_revision", "node"}
MAY_LOOK_PAST_THE_VIEWS = {"namespaces.py", "tokens.py", "views.py"}  # a token tells which namespace it is of
SOURCE = Path(argyll.__file__).parent


def test_every_table_is_behind_a_view_or_is_listed_as_the_whole_deployments(database):
    with database.connection() as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        behind_views = {f"all_{name}" for name in views.names(connection)}
    assert "all_flow_state" in behind_views
    assert {name for (name,) in tables} - behind_views == OF_THE_DEPLOYMENT


def test_no_row_can_clash_with_one_of_another_namespace(database):
    """A position is drawn from one sequence for all, and a token is random."""
    unique = database.rows(
        "SELECT indexdef FROM pg_indexes WHERE starts_with(tablename, 'all_') AND indexdef LIKE '%UNIQUE%'"
    )
    assert len(unique) > 30
    assert [
        each for (each,) in unique if not re.search(r'namespace|\("position"\)|all_token_hash', each)
    ] == []


def test_only_the_named_modules_look_past_the_views(database):
    with database.connection() as connection:
        table = re.compile(rf"\ball_(?:{'|'.join(views.names(connection))})\b")
    found = {path.name for path in SOURCE.rglob("*.py") if table.search(path.read_text())}
    assert found == MAY_LOOK_PAST_THE_VIEWS


def test_a_connection_serves_each_namespace_in_turn_even_after_a_rollback(database):
    one, two = database.of(1), database.of(2)
    one.execute("INSERT INTO pause VALUES ('charge')")
    for _ in range(2):
        with two.transaction() as connection:
            assert connection.execute("DELETE FROM pause").rowcount == 0
            connection.rollback()
        assert [each.rows("SELECT step FROM pause") for each in (two, one, database)] == [
            [],
            [("charge",)],
            [],
        ]
