import threading
from collections import Counter
from types import SimpleNamespace
from unittest.mock import Mock

from argyll.engine.worker.turns import Firers
from tests.support import until


def test_triggers_that_hang_or_never_run_out_hold_up_no_other_and_each_is_on_one_thread():
    stopping, turns = threading.Event(), Counter()
    owing = ["hangs", *(f"busy-{number}" for number in range(6)), "last"]

    def take_turn(id, each):
        turns[id] += 1
        stopping.wait(None if id == "hangs" else 0.001)
        return True

    store = SimpleNamespace(triggers=SimpleNamespace(owing=lambda: owing))
    engine = Mock(store=store, triggers=SimpleNamespace(take_turn=take_turn))
    firers = Firers(stopping.is_set)
    try:
        for _ in range(2):
            firers.look(engine)
        until(lambda: turns["last"] > 3)
        assert turns["hangs"] == 1
    finally:
        stopping.set()
