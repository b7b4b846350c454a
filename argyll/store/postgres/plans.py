"""Plans, each stored once under the hash of its content."""

from argyll.model.definitions.plans import Plan
from argyll.store.forms import formats
from argyll.store.forms.formats import check_format
from argyll.store.forms.structs import decode, encode
from argyll.store.postgres.database import Database


def store(database: Database, plan: Plan) -> None:
    """Stores the plans of its children too, so that each child Flow can load its own."""
    family = {each.hash: each for each in plan.family()}
    database.execute(
        """
        INSERT INTO plan SELECT hash, %s, body FROM unnest(%s::text[], %s::text[]) AS _(hash, body)
        ORDER BY hash ON CONFLICT DO NOTHING
        """,
        [formats.of_definition(plan), list(family), [encode(each) for each in family.values()]],
    )


def load(database: Database, plan_hash: str) -> Plan:
    [(form, body)] = database.rows("SELECT format, body FROM plan WHERE hash = %s", [plan_hash])
    check_format(form)
    return decode(body, Plan)
