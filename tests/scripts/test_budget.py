import threading
import time

import pytest

from argyll.model.definitions.scripts import ScriptError
from argyll.model.limits import Limits
from argyll.model.values.json import MISSING
from argyll.scripts.language import Meter, OverBudget, check_result

SMALL = Limits(script_ms=20, script_memory_bytes=2**20, json_depth=5)


def nested(levels):
    return [] if levels == 1 else [nested(levels - 1)]


def test_endless_steps_run_out_of_time():
    meter = Meter(SMALL)
    with pytest.raises(OverBudget, match="20 ms"):
        while True:
            meter.step()


def test_time_spent_by_other_threads_is_not_charged():
    def burn():
        while time.thread_time() < 0.05:
            pass

    meter = Meter(SMALL)
    meter.step(10**6)
    other = threading.Thread(target=burn)
    other.start()
    other.join()
    meter.step(10**6)
    with pytest.raises(OverBudget):
        until = time.thread_time() + 0.03
        while time.thread_time() < until:
            meter.step(10**6)


def test_memory_can_be_used_up_to_the_limit_and_no_further():
    meter = Meter(SMALL)
    meter.allocate(2**19)
    meter.allocate(2**19)
    with pytest.raises(OverBudget, match="1 MiB"):
        meter.allocate(1)


def test_a_result_may_be_as_deep_as_the_limit_and_no_deeper():
    check_result(nested(5), SMALL)
    with pytest.raises(OverBudget, match="deeper than 5"):
        check_result(nested(6), SMALL)


def test_a_shared_part_counts_each_time_it_would_be_written():
    text = "x" * 100_000
    check_result([text] * 10, SMALL)
    with pytest.raises(OverBudget, match="larger"):
        check_result([text] * 11, SMALL)


def test_a_value_that_doubles_at_each_level_is_refused():
    value = []
    for _ in range(90):
        value = [value, value]
    with pytest.raises(OverBudget, match="larger"):
        check_result(value, Limits(script_memory_bytes=2**20))


def test_a_cycle_is_refused():
    cycle = {}
    cycle["self"] = cycle
    with pytest.raises(OverBudget, match="deeper"):
        check_result(cycle, SMALL)


@pytest.mark.parametrize("part", [float("nan"), float("inf"), b"x", (1,), MISSING, len, {1: 2}])
def test_what_is_not_json_is_refused_at_any_depth(part):
    with pytest.raises(ScriptError, match=r"no JSON form|not a string"):
        check_result({"a": [part]}, SMALL)


def test_an_integer_may_have_as_many_digits_as_python_writes():
    check_result(10**4300 - 1, SMALL)
    with pytest.raises(OverBudget, match="too large"):
        check_result(-(10**4300), SMALL)
