"""A page of Flows should be quick under any one filter, wherever its matches lie among the rest."""

import statistics
import time

from argyll.model.values.instants import rfc3339
from tests.support import Service, Stack, problem
from tests.support.definitions import NO_RETRY, script

FLOWS = 100_000
_PAGE = 100
_REPEATS = 9

SPREADS = {  # which Flows match, numbered from the oldest, and how many those are
    "Rare": ("mod(n, 10000) = 1", 10),
    "Common": ("mod(n, 2) = 1", FLOWS // 2),
    "Common among the oldest": (f"n <= {FLOWS // 3}", FLOWS // 3),
}

FILTERS = {  # by the Flow whose copies match
    "stuck": {
        "`tags`": {"tags": ["stuck"]},
        "`id_prefix`": {"id_prefix": "stuck-"},
        "`goals`": {"goals": ["ship"]},
        "`failed_step`": {"failed_step": "ship"},
        "`codes`": {"codes": ["refused"]},
        "`statuses`": {"statuses": ["failed"]},
        "`attention: true`": {"attention": True},
        "`retried: true`": {"retried": True},
    },
    "plain": {"`attention: false`": {"attention": False}, "`retried: false`": {"retried": False}},
}

_KEEP_MODELS = """
    CREATE TEMPORARY TABLE model AS
        SELECT key, id, deactivated_at, version, next_sequence, format, status, head, records
        FROM flow_state WHERE id IN ('plain', 'stuck');
    CREATE TEMPORARY TABLE model_entry AS SELECT id, token, kind FROM attention JOIN model ON flow = key;
    CREATE TEMPORARY TABLE model_label AS
        SELECT DISTINCT replace(id, 'retried', 'stuck') AS id, name
        FROM label JOIN flow_state USING (position)
        WHERE id IN ('plain', 'stuck', 'retried')
"""

# Running them all would take many minutes, so real Flows' rows are copied, to start a second apart.
_COPY = """
    TRUNCATE all_flow_state, all_label, all_attention, all_failure RESTART IDENTITY;
    INSERT INTO flow_state (key, root, id, created_at, deactivated_at, version, next_sequence, format, status,
                      head, records)
    SELECT new, new, id || '-' || md5(n::text), {first} + 1000 * n, deactivated_at, version, next_sequence,
           format, status, head, records
    FROM generate_series(1, {count}) AS n, decode(md5(n::text), 'hex') AS new, model
    WHERE (id = '{matching}') = ({spread}) ORDER BY n;
    INSERT INTO label (name, position)
    SELECT name, position
    FROM flow_state JOIN model_label ON split_part(flow_state.id, '-', 1) = model_label.id;
    INSERT INTO attention (flow, token, root, kind, position)
    SELECT key, token, key, kind, position
    FROM flow_state JOIN model_entry ON split_part(flow_state.id, '-', 1) = model_entry.id
"""


def _run_models(stack: Stack) -> None:
    """A Flow that completes, one that fails and can't be undone, and one that is retried."""
    api = stack.api
    with Service() as service:
        api.register(
            script("note"),
            service.step("pay", {"paid": 1}, gives=["paid"], undo=problem(422), work_config=NO_RETRY),
            service.step("ship", problem(422), needs=["paid"]),
        )
        api.run("note", {"id": "plain", "tags": ["plain"]})
        api.run("ship", {"id": "stuck", "tags": ["stuck"]})
        api.run("ship", {"id": "retried"}, paid=1)
        api.deactivated(api.post("/engine/flows/retried/retry").json()["flow_id"])


def _page_ms(stack: Stack, query: dict, matches: int) -> float:
    times = []
    for _ in range(_REPEATS):
        began = time.perf_counter()
        answer = stack.api.post("/engine/flows/query", query | {"limit": _PAGE})
        times.append(time.perf_counter() - began)
        assert answer.json()["count"] == min(matches, _PAGE), (query, answer.text[:300])
    return 1000 * statistics.median(times)


def _by_start(stack: Stack, first: int) -> dict[str, list[float]]:
    def page(field: str, number: int, matches: int) -> float:
        return _page_ms(stack, {field: rfc3339(first + 1000 * number)}, matches)

    return {
        "`since`": [page("since", FLOWS - 9, 10), page("since", 1, FLOWS)],
        "`until`": [page("until", count + 1, count) for count in (10, FLOWS, FLOWS // 3)],
    }


def main() -> None:
    rows: dict[str, list[float]] = {}
    with Stack() as stack, stack.connect(autocommit=True) as connection:
        _run_models(stack)
        connection.execute(_KEEP_MODELS)
        first = (int(time.time()) - FLOWS) * 1000
        for matching, filters in FILTERS.items():
            for spread, matches in SPREADS.values():
                connection.execute(_COPY.format(first=first, count=FLOWS, matching=matching, spread=spread))
                connection.execute("VACUUM ANALYZE")
                connection.execute("CHECKPOINT")
                for name, query in filters.items():
                    rows.setdefault(name, []).append(_page_ms(stack, query, matches))
        rows |= _by_start(stack, first)
    print(f"| Filter | {' | '.join(f'{name}, ms' for name in SPREADS)} |")
    print("| --- | --- | --- | --- |")
    for name, times in rows.items():
        cells = [f"{each:.0f}" for each in times] + [""] * (len(SPREADS) - len(times))
        print(f"| {name} | {' | '.join(cells)} |")
