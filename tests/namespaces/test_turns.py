"""How namespaces share the calls that one worker may have under way."""

from itertools import count

from argyll.engine.holds import gates
from argyll.engine.holds.gates import Admission, AllCalls
from argyll.model.flows.holds import Place, Work
from tests.support.catalogs import step

_TOKENS = map(str, count())


def begin(gate, steps):
    """Tries a call of each of so many Steps. Returns the places of those that may begin."""
    works = [Work(next(_TOKENS), step(f"s{n}"), None) for n in range(steps)]
    tried = [(work, Place("claim", work.token)) for work in works]
    return [place for work, place in tried if gate.take(gate.hold_for(work), work, place) is None]


def test_the_cap_is_for_all_and_a_freed_place_goes_to_the_namespace_that_has_fewer(monkeypatch):
    monkeypatch.setattr(gates, "_SHORT_SECONDS", 60)  # however slow this machine is
    calls = AllCalls()
    busy, quiet = (Admission(20, 200, None, calls) for _ in range(2))
    places = begin(busy, 50)
    assert len(places) == 20 and begin(quiet, 1) == []

    busy.free(places[:3])
    assert begin(busy, 50) == []
    assert len(begin(quiet, 5)) == 3
