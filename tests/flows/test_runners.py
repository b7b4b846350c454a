"""Requests of runners that wait, on real processes."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from tests.support import Stack, until
from tests.support.api import Api
from tests.support.definitions import code


def ask(api, steps, runner="r1", **fields):
    body = {"runner": api.unique(runner), "steps": steps, "room": 10, "wait": 25_000, **fields}
    response = api.post("/engine/work", body, timeout=15)  # so a wait that nothing ends is an error
    assert response.ok, response.text
    return response.json()


def runner_step(api, name, attributes=None, **fields):
    api.register({"id": api.unique(name), "type": "runner", "attributes": attributes or {}, **fields})
    return api.unique(name)


def await_listing(api, step):
    until(lambda: any(step in each["steps"] for each in api.read("/engine/cluster")["runners"]))


def test_work_is_not_given_to_a_client_that_has_hung_up(api):
    step, url = runner_step(api, "a"), urlsplit(api.url)
    body = json.dumps({"runner": "gone", "steps": [step], "room": 99, "wait": 25_000})
    with socket.create_connection((url.hostname, url.port)) as client:
        head = f"POST /engine/work HTTP/1.1\r\nHost: {url.netloc}\r\nContent-Length: {len(body)}\r\n\r\n"
        client.sendall(f"{head}{body}".encode())
        await_listing(api, step)
    api.start(step)
    assert [each["attempt"] for each in ask(api, [step])["work"]] == [1]


def test_slow_scripts_folds_and_keys_do_not_keep_the_next_work_from_the_answer(api):
    x, feed = api.unique("x"), api.unique("sum")
    first = runner_step(api, "a", {x: {"role": "output"}})
    second = runner_step(
        api, "b", {x: {"role": "required"}}, predicate={"language": "lua", "script": "return true"}
    )
    api.register(feeds=[{"id": feed, "value": 0, "attributes": [x], "fold": code("feed + 1")}])
    flows = [api.start(second, {"exclusive": [api.unique("key")]}) for _ in range(2)]
    work = ask(api, [first, second])["work"]
    for step in (first, second, first, second):
        assert [each["step_id"] for each in work] == [step]
        report = {"lease": work[0]["lease"], "outputs": {x: 1}}
        is_last = step == second and work[0]["flow_id"] == flows[1]
        work = ask(api, [first, second], reports=[report], wait=0 if step == first or is_last else 9000)[
            "work"
        ]
    assert ([api.deactivated(each)["status"] for each in flows], api.feed(feed)) == (["completed"] * 2, 2)


def test_many_runners_share_a_wide_fan_out_and_each_item_is_done_once(api):
    n = api.unique("n")
    each_n = {n: {"role": "required", "required": {"for_each": True}}}
    step = runner_step(api, "a", each_n, work_config={"parallelism": 50, "max_concurrency": 20})
    flow, done = api.start(step, **{n: list(range(300))}), []

    def run(name):
        work = []
        while work or len(done) < 300:
            done.extend(each["inputs"][n] for each in work)
            reports = [{"lease": each["lease"], "outputs": {}} for each in work]
            work = ask(api, [step], name, wait=200, reports=reports)["work"]

    with ThreadPoolExecutor() as threads:
        list(threads.map(run, ["r1", "r2", "r3", "r4"]))
    assert (api.deactivated(flow)["status"], sorted(done)) == ("completed", list(range(300)))


def test_a_wait_is_ended_by_what_another_web_process_hears_and_by_a_shutdown():
    with Stack("web") as stack, ThreadPoolExecutor() as threads:
        stack.start("web", "other")
        here, there = stack.api, Api(stack.url_of("other"))
        there.unique = here.unique
        step = runner_step(here, "a", runner={"invoke": {"heartbeat": 600_000}})

        def waiting(listed, **fields):
            answer = threads.submit(ask, there, [step, listed], **fields)
            await_listing(here, listed)
            return answer

        answer, flow = waiting("for-work"), here.start(step)
        held = [each["lease"] for each in answer.result()["work"]]
        answer = waiting("for-stop", holding=held)
        here.post(f"/engine/flows/{flow}/cancel")
        assert answer.result()["stop"] == held != []

        answer = waiting("for-goodbye", holding=held)
        assert not answer.done(), "a stop that has been told ends no wait"
        ask(here, [], wait=0)
        assert answer.result()["work"] == []

        answer = waiting("for-shutdown")
        stack.terminate("other")
        assert answer.result()["work"] == []


def test_a_lease_outlasts_a_crash_of_postgres_and_of_web():
    with Stack("web", "worker") as stack:
        api = stack.api
        step = runner_step(api, "a", work_config={"max_retries": 0})
        flow = api.start(step)
        [work] = ask(api, [step])["work"]
        stack.crash_postgres()
        stack.kill("web")
        stack.start("postgres")
        stack.start("web")
        report = {"runner": "r", "reports": [{"lease": work["lease"], "outputs": {}}]}
        until(lambda: api.post("/engine/work", report).ok)
        assert api.deactivated(flow)["status"] == "completed"
