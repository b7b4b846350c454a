import re
import shlex
import signal
import socket

import psycopg
import pytest
import requests

from argyll.local.process import free_port
from argyll.sdk import Client
from tests.docs.pages import ROOT, blocks
from tests.support import Api, until
from tests.support.definitions import script
from tests.support.terminal import alive

READY = "Press Ctrl-C to stop."


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def api(port):
    return Api(f"http://127.0.0.1:{port}")


@pytest.fixture
def dev(port, database_url, redis_url, terminal):
    """`argyll dev` on servers that are already there, which is quicker."""
    return terminal.argyll("dev", PORT=port, DATABASE_URL=database_url, REDIS_URL=redis_url).shows(READY)


def test_the_example_runs_its_orders_and_goes_on_after_a_kill(terminal, port, api, service):
    first = terminal.argyll("dev", "--example", "--port", port).shows(READY)

    story = "will retry.*Completed.*delivers to Atlantis.*charge-card +undone.*reserve-stock +undone.*Failed"
    assert re.search(story, first.output, re.DOTALL)
    assert re.search("out of stock: 2 left.*approve-order +done.*Completed", first.output, re.DOTALL)
    assert "went from 0 to 40" in first.output
    assert f"Console: {api.url}/" in first.output
    assert f"export ARGYLL_URL={api.url}" in first.output
    suggested = re.findall(r"^  (\S*argyll .*)", first.output, re.MULTILINE)
    statuses = [terminal.run(*shlex.split(line), ARGYLL_URL=api.url).status() for line in suggested]
    assert statuses == [0, 3, 0, 0, 0]

    check_out, new_card = map(shlex.split, re.findall(r"^  (curl .*)", first.output, re.MULTILINE))
    with Client(api.url, token="") as client:
        until(lambda: list(client.waits(signal="card-changed", key="bob")))
        assert requests.post(new_card[1], new_card[3]).ok
        assert client.wait(re.search(r"bill-\S+-bob", first.output)[0], timeout=60).status == "completed"

        assert requests.post(check_out[1], check_out[3]).ok
        until(lambda: api.feed("revenue") == 1920)

        down, order, up = map(shlex.split, blocks(ROOT / "docs/example.md", "sh")[0].splitlines())
        assert f"touch {terminal.folder.resolve() / down[1]}" in first.output
        assert terminal.run(*down).status() == terminal.argyll(*order[1:], ARGYLL_URL=api.url).status() == 0
        until(lambda: "the payment API is down" in api.get("/engine/flows/order-1001").text)
        assert terminal.run(*up).status() == 0
        # On a slow machine the order may have given up by now.
        if client.wait("order-1001", timeout=60).status == "failed":
            client.wait(client.retry("order-1001"), timeout=60)
        assert list(client.flows(attention=True)) == []
    until(lambda: api.feed("revenue") == 1960)
    api.register(script("keep", attributes={"pin": {"role": "required", "sensitive": True}}))
    api.run("keep", {"id": "kept"}, pin="1234")

    family = first.descendants()
    first.process.kill()
    until(lambda: not alive(family))
    surroundings = {"http_proxy": service.url, "PYTHONPATH": terminal.folder}
    second = terminal.argyll("dev", "--example", "--port", port, **surroundings).shows(READY)

    assert "went from 1960 to 2000" in second.output
    assert service.calls() == []
    assert api.read("/engine/flows/kept", reveal="true")["attributes"]["pin"][0]["value"] == "1234"
    family = second.descendants()
    second.process.send_signal(signal.SIGINT)
    assert second.status() == 0
    assert alive(family) == []


def test_it_uses_the_servers_it_is_given_and_leaves_nothing_behind_on_sigterm(dev, database_url):
    family = dev.descendants()
    assert not {"postgres", "redis-server"} & {member.name() for member in alive(family)}
    with psycopg.connect(database_url) as connection:
        others = "SELECT FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
        assert connection.execute(others).rowcount > 0

    dev.process.terminate()

    assert dev.status() == 0
    assert alive(family) == []


def test_it_answers_only_to_its_own_host_names(dev, api, port):
    assert api.get("/engine/steps", headers={"Host": f"localhost:{port}"}).status_code == 200
    assert 400 <= api.get("/engine/steps", headers={"Host": f"shop.example:{port}"}).status_code < 500


def test_a_second_copy_on_the_same_data_is_refused_and_harms_nothing(dev, terminal, api):
    second = terminal.argyll("dev", "--port", free_port())

    assert second.status() == 1
    assert "another `argyll dev` is using" in second.output
    assert api.get("/health").ok


def test_a_dead_process_is_named_and_the_rest_are_stopped(dev):
    family = dev.descendants()
    [beat] = [member for member in alive(family) if member.cmdline()[-1:] == ["beat"]]

    beat.kill()

    assert dev.status() == 1
    assert "beat ended with signal 9" in dev.output
    assert alive(family) == []


def test_a_busy_port_gets_a_plain_message(terminal, port):
    with socket.create_server(("127.0.0.1", port)):
        job = terminal.argyll("dev", "--port", port)
        assert job.status() == 1

    assert job.output.endswith(f"port {port} (address already in use): choose another with --port\n")
    assert "Traceback" not in job.output


def test_a_database_that_is_in_use_is_left_alone_unless_it_is_adopted(
    terminal, port, empty_database_url, redis_url
):
    servers = {"PORT": port, "DATABASE_URL": empty_database_url, "REDIS_URL": redis_url}
    with psycopg.connect(empty_database_url, autocommit=True) as connection:
        connection.execute("CREATE TABLE customer ()")
        refused = terminal.argyll("dev", **servers)
        assert (refused.status(), "--adopt" in refused.output) == (1, True)
        assert connection.execute("SELECT to_regclass('flow_state')").fetchone() == (None,)

    for options in (["--adopt"], []):
        job = terminal.argyll("dev", *options, **servers).shows(READY)
        assert Api(f"http://127.0.0.1:{port}").register(script("keep"))
        job.process.terminate()
        assert job.status() == 0
    assert terminal.argyll("dev", "--data", "other", **servers).status() == 1
