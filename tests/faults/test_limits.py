"""Just under each limit works. Ten times as much is refused with its cause, quickly and in little memory."""

import gzip
import json
import re
import secrets
from pathlib import Path

import pytest

from tests.faults.sagas import LONG, PATIENCE
from tests.support import Reply, Stack, until
from tests.support.definitions import script

MIB = 2**20
BODY, DEPTH, SCRIPT, ITEMS, OUTPUTS, STEPS, NESTING = 10 * MIB, 100, 64 * 1024, 10_000, 64 * MIB, 5000, 16
EACH = {"item": {"role": "required", "required": {"for_each": True}}}
ENCODINGS = {"identity": bytes, "gzip": lambda body: gzip.compress(body, 1)}
SCRIPTS = {"argyll": '"%s"', "lua": 'return "%s"', "ale": '"%s"'}


@pytest.fixture(scope="class")
def stack():
    with Stack() as running:
        yield running


@pytest.fixture
def api(stack):
    return stack.api


def assert_refused(response, status, cause):
    assert response.status_code == status, response.text[:300]
    assert cause in response.json()["error"]


def padded(template, size):
    """The template as JSON, with its "..." grown to make up the size."""
    text = json.dumps(template).encode()
    return text.replace(b"...", b"x" * (size - len(text) + 3))


def nested(levels):
    return b"[" * levels + b"]" * levels


def script_step(id, language, text, attributes=None):
    attributes = {"result": {"role": "output"}} if attributes is None else attributes
    return script(id, text, language, attributes=attributes)


def run(api, goals, **inputs):
    """The outcome alone: a Flow's whole state would repeat each large value several times."""
    body = {"id": secrets.token_hex(8), "goals": goals, "inputs": inputs}

    def outcome():
        answer = api.post("/engine/flows?wait=10000", body).json()
        return answer["status"] != "active" and answer

    return until(outcome, 2 * PATIENCE)


def post(api, path, template, size, encoding="identity"):
    body = ENCODINGS[encoding](padded(template, size))
    return api.post(path, data=body, headers={"Content-Encoding": encoding})


def start_nested(api, levels):
    return api.post("/engine/flows", data=b'{"goals":["echo"],"inputs":{"x":%b}}' % nested(levels - 2))


def register_plan(api, steps):
    """Returns the goals. Each is a flow Step with a child plan of 99 Steps, which keeps the catalog small."""
    leaves = [script_step(f"leaf-{n}", "argyll", "1", {}) for n in range(99)]
    flow = {"goals": [leaf["id"] for leaf in leaves]}
    branches = [{"id": f"branch-{n}", "type": "flow", "flow": flow} for n in range(steps // 100)]
    api.register(*leaves, *branches)
    return [branch["id"] for branch in branches]


def register_levels(api, depth):
    levels = [
        {"id": f"level-{n + 1}", "type": "flow", "flow": {"goals": [f"level-{n}"]}} for n in range(depth)
    ]
    api.register(script_step("level-0", "argyll", "1"), *levels)
    return [f"level-{depth}"]


class TestTenTimesTheLimit:
    @pytest.fixture(autouse=True)
    def cheaply(self, stack):
        """Quickness is judged by the engine's CPU time, which a busy machine does not stretch."""
        used = stack.cpu_seconds("web", "worker")
        yield
        assert stack.cpu_seconds("web", "worker") - used < 15
        for pid in stack.pids("web") + stack.pids("worker"):
            if peak := re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text()):
                assert int(peak[1]) < 512 * 1024

    @pytest.mark.parametrize("encoding", ENCODINGS)
    def test_a_request_or_callback_body_is_refused(self, api, encoding):
        api.register(script("any"))  # a callback for no Flow is refused before its body is looked at
        for path in ("/engine/flows", f"/callbacks/{api.start('any')}/step/token/invoke"):
            assert_refused(post(api, path, {"text": "..."}, 10 * BODY, encoding), 413, str(BODY))

    @pytest.mark.parametrize("encoding", ENCODINGS)
    def test_a_response_body_fails_its_item_for_good(self, api, service, encoding):
        body = ENCODINGS[encoding](padded({"text": "..."}, 10 * BODY))
        api.register(service.step("fetch", Reply(200, body, {"Content-Encoding": encoding})))
        assert str(BODY) in run(api, ["fetch"])["error"]
        assert len(service.calls()) == 1

    def test_nesting_is_refused_in_a_request_and_in_a_response(self, api, service):
        api.register(service.step("echo", b'{"y":%b}' % nested(10 * DEPTH), needs=["x"]))
        assert_refused(start_nested(api, 10 * DEPTH), 400, f"{DEPTH} levels")
        assert f"{DEPTH} levels" in run(api, ["echo"], x=1)["error"]

    @pytest.mark.parametrize("language", SCRIPTS)
    def test_a_script_text_is_refused(self, api, language):
        step = script_step("long", language, SCRIPTS[language] % ("x" * 10 * SCRIPT))
        assert_refused(api.post("/engine/steps", step), 400, str(SCRIPT))

    def test_a_script_is_stopped_for_its_time_or_its_memory(self, api):
        api.register(
            script_step("slow", "lua", "while true do end"),
            script_step("greedy", "lua", f"return #string.rep('x', {640 * MIB})"),
        )
        assert "1000 ms" in run(api, ["slow"])["error"]
        assert "64 MiB" in run(api, ["greedy"])["error"]

    def test_work_items_fail_their_step(self, api):
        api.register(script_step("wide", "argyll", "item", EACH))
        assert f"limit is {ITEMS}" in run(api, ["wide"], item=list(range(10 * ITEMS)))["error"]

    def test_outputs_fail_their_step(self, api, service):
        api.register(service.step("fetch", padded({"text": "..."}, MIB), gives=["text"], attributes=EACH))
        assert str(OUTPUTS) in run(api, ["fetch"], item=list(range(10 * OUTPUTS // MIB)))["error"]

    def test_steps_in_a_plan_are_refused(self, api):
        assert_refused(api.post("/engine/flows", {"goals": register_plan(api, 10 * STEPS)}), 400, str(STEPS))

    def test_sub_flow_depth_is_refused(self, api):
        response = api.post("/engine/flows", {"goals": register_levels(api, 10 * NESTING)})
        assert_refused(response, 400, str(NESTING))


class TestJustUnderTheLimit:
    def test_a_request_a_callback_and_a_response_arrive_whole(self, api, service):
        api.register(
            service.step("pay", Reply(202), needs=["a"], gives=["b"], mode="async", timeout=LONG),
            service.step("fetch", padded({"c": "..."}, BODY), needs=["b"], gives=["c"], timeout=LONG),
            service.step("keep", needs=["c"], timeout=LONG),
        )
        assert (
            post(api, "/engine/flows", {"goals": ["keep"], "inputs": {"a": "..."}}, BODY).status_code == 201
        )
        [call] = until(service.calls, PATIENCE)
        assert call.call_back(padded({"b": "..."}, BODY)).status_code == 200
        until(lambda: service.calls("/keep"), 2 * PATIENCE)
        assert [len(call.body) > BODY - 100 for call in service.calls()] == [True] * 3

    def test_nested_values_come_back(self, api, service):
        reply = b'{"y":%b}' % nested(DEPTH - 1)
        api.register(service.step("echo", reply, needs=["x"], gives=["y"]))
        flow = api.deactivated(start_nested(api, DEPTH).json()["flow_id"], PATIENCE)
        assert flow["result"] == json.loads(reply)

    @pytest.mark.parametrize("language", SCRIPTS)
    def test_a_long_script_runs(self, api, language):
        api.register(script_step("long", language, SCRIPTS[language] % (text := "x" * (SCRIPT - 10))))
        assert run(api, ["long"])["result"] == {"result": text}

    def test_a_script_may_use_most_of_its_memory(self, api):
        api.register(script_step("modest", "lua", f"local a = ('x'):rep({14 * MIB}); return #(a .. a .. a)"))
        assert run(api, ["modest"])["result"] == {"result": 42 * MIB}

    def test_every_work_item_runs(self, api):
        api.register(script_step("wide", "argyll", "item + 1", EACH | {"result": {"role": "output"}}))
        result = run(api, ["wide"], item=list(range(ITEMS)))["result"]
        assert result == {"result": [{"item": n, "result": n + 1} for n in range(ITEMS)]}

    def test_large_outputs_are_kept(self, api, service):
        api.register(service.step("pages", padded({"text": "..."}, MIB), gives=["text"], attributes=EACH))
        pages = OUTPUTS // MIB - 1
        assert len(run(api, ["pages"], item=list(range(pages)))["result"]["text"]) == pages

    def test_the_largest_plan_and_the_deepest_run(self, api):
        for goals in (register_plan(api, STEPS), register_levels(api, NESTING)):
            assert run(api, goals)["status"] == "completed"
