import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from argyll.model.definitions.scripts import Script, Site, Use
from argyll.model.limits import Limits
from argyll.scripts import Scripts
from argyll.scripts.language import RunnerUnavailable
from argyll.scripts.lua import pool
from tests.support.waiting import until

ECHO = Site(Script("lua", "return n"), Use.STEP, ("n",))
COUNT = Site(Script("lua", "for i = 1, n do end return n"), Use.STEP, ("n",))


def lua_processes(parent=None):
    children = [
        child for child in psutil.Process(parent).children() if child.status() != psutil.STATUS_ZOMBIE
    ]
    return [child for child in children if child.cmdline() == pool.COMMAND]


@pytest.fixture
def scripts():
    scripts = Scripts(Limits(script_ms=20_000))
    scripts.check(ECHO)
    scripts.check(COUNT)
    scripts.close()
    yield scripts
    scripts.close()


def test_a_process_starts_on_first_use_is_reused_and_ends_on_close(scripts):
    assert lua_processes() == []
    assert [scripts.evaluate(ECHO, {"n": n}) for n in range(3)] == [0, 1, 2]
    assert len(lua_processes()) == 1
    scripts.close()
    assert lua_processes() == []


def test_many_threads_share_a_few_processes_and_each_gets_its_own_answer(scripts):
    with ThreadPoolExecutor(24) as threads:
        assert list(threads.map(lambda n: scripts.evaluate(ECHO, {"n": n}), range(300))) == list(range(300))
    assert len(lua_processes()) <= pool.MAX_PROCESSES


def test_a_process_sees_neither_our_secrets_nor_the_current_folder(scripts, monkeypatch, tmp_path):
    (tmp_path / "signal.py").write_text("raise SystemExit(1)")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DATABASE_URL", "postgresql://secret")
    assert scripts.evaluate(ECHO, {"n": 1}) == 1
    assert set(lua_processes()[0].environ()) <= {"LC_ALL", "PYTHONPATH", *pool.INHERITED}


def test_a_runaway_holds_up_nobody_and_is_not_blamed_when_its_process_is_killed(scripts):
    with ThreadPoolExecutor(1) as threads:
        runaway = threads.submit(scripts.evaluate, COUNT, {"n": 2**62})
        [busy] = until(lua_processes)
        assert scripts.evaluate(ECHO, {"n": 1}) == 1
        assert not runaway.done()
        busy.kill()
        assert isinstance(runaway.exception(), RunnerUnavailable)


def test_time_without_the_cpu_does_not_count_against_a_script(scripts):
    hurried = Scripts(Limits(script_ms=50))
    hurried.check(COUNT)
    [starved] = lua_processes()
    starved.suspend()
    with ThreadPoolExecutor(1) as threads:
        answer = threads.submit(hurried.evaluate, COUNT, {"n": 100_000})
        with pytest.raises(TimeoutError):
            answer.result(0.3)
        starved.resume()
        assert answer.result() == 100_000


def test_a_process_that_died_while_idle_is_replaced(scripts):
    scripts.evaluate(ECHO, {"n": 1})
    [idle] = lua_processes()
    idle.kill()
    until(lambda: has_ended(idle))
    assert scripts.evaluate(ECHO, {"n": 2}) == 2


@pytest.mark.parametrize("command", [["/no/such/python"], [sys.executable, "-c", "raise SystemExit(1)"]])
def test_a_process_that_cannot_start_is_not_the_scripts_fault(scripts, monkeypatch, command):
    monkeypatch.setattr(pool, "COMMAND", command)
    with pytest.raises(RunnerUnavailable):
        scripts.evaluate(ECHO, {"n": 1})


def test_a_process_ends_when_its_parent_is_killed():
    program = """
from argyll.model.limits import Limits
from argyll.model.definitions.scripts import Script, Site, Use
from argyll.scripts import Scripts
Scripts(Limits()).check(Site(Script("lua", "return 1"), Use.STEP, ()))
input("ready\\n")
"""
    with subprocess.Popen(
        [sys.executable, "-c", program], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as parent:
        parent.stdout.readline()
        [orphan] = lua_processes(parent.pid)
        parent.kill()
    until(lambda: has_ended(orphan))


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
