"""A Service under each kind of real server, called as the engine calls it."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
import requests

from argyll.local.process import free_port
from tests.sdk import served
from tests.support import clean_environ, until

UVICORN = "-m uvicorn --port {port} --lifespan on --factory served:"
SERVERS = {
    "asgi": UVICORN + "plain_asgi",
    "fastapi": UVICORN + "in_fastapi",
    "fastapi behind a proxy": UVICORN + "in_fastapi --root-path /shop",
    "starlette": UVICORN + "in_starlette",
    "mounted asgi": UVICORN + "mounted_asgi",
    "django asgi": UVICORN + "django_asgi --lifespan off",
    "django": "-m django runserver --settings served --noreload {port}",
    "wsgi": "-m gunicorn --threads 20 --bind 127.0.0.1:{port} served:plain_wsgi()",
    "mounted wsgi": "-m gunicorn --threads 20 --bind 127.0.0.1:{port} served:mounted_wsgi()",
}
TRACE_ID = "12" * 16
HEADERS = {"Argyll-Receipt-Token": "t", "Authorization": "Bearer s3"}


@contextmanager
def running(arguments):
    port = free_port()
    environ = clean_environ(PYTHONPATH=Path(__file__).parent, ARGYLL_SECRET_SHOP="s3")
    command = [sys.executable, *arguments.format(port=port).split()]
    with subprocess.Popen(command, env=environ, cwd=os.sep) as process:
        try:
            until(lambda: answers(f"http://127.0.0.1:{port}/argyll/health"), 60)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def answers(url):
    with suppress(requests.ConnectionError):
        return requests.get(url, headers=HEADERS, timeout=30).json() == {"status": "healthy"}


@pytest.fixture(scope="module", params=SERVERS)
def server(request):
    if request.config.getoption("quick"):
        pytest.skip("needs a server")
    with running(SERVERS[request.param]) as url:
        yield request.param, url


@pytest.fixture
def post(server):
    def posting(path, body=None, **headers):
        answer = requests.post(f"{server[1]}/argyll/{path}", json=body, headers=HEADERS | headers, timeout=30)
        return answer.status_code, answer.json()

    return posting


def test_values_and_failures_come_through(post):
    large = "é\ud800" * 100_000
    assert post("steps/echo+1/invoke", {"text": large}) == (200, {"echoed": large})
    assert post("steps/echo+1/invoke", {"text": ""}) == (422, {"status": 422, "detail": "nothing to say"})
    assert post("steps/echo+1/compensate") == (500, {"status": 500, "detail": "OSError: attempt 1"})
    assert post("steps/echo+1/compensate", **{"Argyll-Attempt": "3"})[1]["detail"] == "OSError: attempt 3"
    assert post("steps/echo+1/invoke", {"text": "a"}, Authorization="Bearer no")[0] == 401
    assert "StopIteration" in post("steps/exhausted/invoke")[1]["detail"]


def test_a_function_runs_where_it_may_and_under_the_trace_of_its_call(server, post):
    is_asgi = "uvicorn" in SERVERS[server[0]]
    traced = {"traceparent": f"00-{TRACE_ID}-{'34' * 8}-01"}
    for id, on_main_thread in (("plain", False), ("coroutine", is_asgi), ("decorated", is_asgi)):
        place = {"on_main_thread": on_main_thread, "in_loop": id != "plain"}
        assert post(f"steps/{id}/invoke", **traced) == (200, place | {"trace_id": TRACE_ID})
        assert post(f"steps/{id}/invoke")[1]["trace_id"] == "0" * 32


def test_functions_that_block_run_side_by_side(post):
    with ThreadPoolExecutor(10) as threads:
        answers = list(threads.map(post, ["steps/meet/invoke"] * 10))
    assert sorted(body["place"] for _, body in answers) == list(range(10))


def test_a_second_version_answers_under_its_own_prefix(server, post):
    has_one_version = server[0] in ("asgi", "wsgi")
    status, body = post("v2/steps/echo+1/invoke", {"text": "a"})
    assert (status, body.get("shouted")) == ((503, None) if has_one_version else (200, "A"))


@pytest.mark.parametrize(
    "path", ["steps/newer/invoke", "v3/steps/plain/invoke", "a/b/steps/plain/compensate"]
)
def test_a_call_for_a_step_or_a_version_that_is_not_here_is_a_503_problem(server, path):
    answer = requests.post(f"{server[1]}/argyll/{path}", json={}, headers=HEADERS, timeout=30)
    assert (answer.status_code, answer.headers["Content-Type"]) == (503, "application/problem+json")


def test_a_body_in_chunks_is_read_or_refused_and_never_taken_as_empty(server):
    url = f"{server[1]}/argyll/steps/echo+1/invoke"
    answer = requests.post(url, data=iter([b'{"text":', b' "a"}']), headers=HEADERS, timeout=30)
    assert answer.status_code == 411 if server[0] == "django" else answer.json() == {"echoed": "a"}


def test_the_engine_finishes_a_flow_through_uvicorn_and_django(client):
    for name in ("fastapi", "django"):
        with running(SERVERS[name]) as url:
            served.UNGUARDED.register(url, client)
            assert client.run("later", timeout=30).result == {"parcel": "P-1"}
