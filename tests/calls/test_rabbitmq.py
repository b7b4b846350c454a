"""Task messages on a real RabbitMQ."""

import shutil
import sys

import kombu
import psutil
import pytest

from argyll.local.process import free_port
from argyll.model.calls.attempts import Accepted, TaskMessage
from argyll.model.definitions.steps import Exchange, ExchangeType
from argyll.sdk import Client
from tests.calls.wire import PATIENT, call
from tests.sdk import celery_shop
from tests.support import Stack
from tests.support.rabbitmq import Epmd, RabbitMQ


@pytest.fixture(scope="module")
def rabbitmq(tmp_path_factory):
    folder = tmp_path_factory.mktemp("rabbitmq")
    with Epmd(folder) as epmd, RabbitMQ(folder, epmd) as server:
        processes = [psutil.Process(epmd.pid), leader := psutil.Process(server.pid), *leader.children(True)]
        sockets = [each for process in processes for each in process.net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} <= {"127.0.0.1", "::1"}
        yield server


@pytest.fixture
def depot(rabbitmq):
    """With an argument that the engine could not know, and so must not declare it without."""
    with kombu.Connection(rabbitmq.url) as broker:
        queue = kombu.Queue(
            "depot", kombu.Exchange("jobs", "topic"), "pack.#", broker.channel(), max_priority=5
        )
        queue.declare()
        yield queue
        queue.delete()


def message(to):
    return call("", task=TaskMessage("${ARGYLL_SECRET_BROKER}", to, "shop.pack"))


@pytest.mark.parametrize("to", ["depot", Exchange("jobs", "pack.tea", ExchangeType.TOPIC)])
def test_a_message_reaches_its_queue_through_the_node_that_is_up_and_is_persistent(
    caller_with, rabbitmq, depot, to
):
    caller = caller_with({"ARGYLL_SECRET_BROKER": f"amqp://127.0.0.1:{free_port()};{rabbitmq.url}"})
    assert caller.perform(message(to), PATIENT) == Accepted()
    sent = depot.get(no_ack=True)
    assert (sent.headers["task"], sent.properties["delivery_mode"]) == ("shop.pack", 2)


@pytest.mark.parametrize(
    ("to", "error"),
    [
        ("typo", "has no queue typo"),
        (Exchange("jobs", "ship.tea"), "has no queue for the key ship.tea"),
        (Exchange("typo", "pack.tea"), "no exchange 'typo'"),
    ],
)
def test_a_message_that_no_queue_takes_leaves_no_doubt_and_holds_up_no_other(
    caller_with, rabbitmq, depot, to, error
):
    caller = caller_with({"ARGYLL_SECRET_BROKER": rabbitmq.url})
    failure = caller.perform(message(to), PATIENT)
    assert (error in failure.error, failure.unanswered, failure.in_doubt) == (True, True, False), failure
    assert caller.perform(message("depot"), PATIENT) == Accepted()


@pytest.mark.parametrize(
    ("url", "error"),
    [
        ("amqps://{login}@localhost:{port}//?ssl_ca_certs={ca}", None),
        ("amqps://{login}@127.0.0.1:{port}//?ssl_ca_certs={ca}", "mismatch"),
        ("amqp://{login}@127.0.0.1:{port}//?ssl=1&ssl_ca_certs={ca}", "mismatch"),
        ("amqps://{login}@localhost:{port}//", "certificate verify failed"),
        ("amqps://{login}@127.0.0.1:{port}//?ssl_ca_certs={ca}&ssl_check_hostname=false", None),
        ("amqps://{login}@127.0.0.1:{port}//?ssl_cert_reqs=none", None),
    ],
)
def test_tls_checks_the_certificate_and_its_name(caller_with, rabbitmq, depot, url, error):
    url = url.format(login=f"shop:{rabbitmq.password}", port=rabbitmq.tls_port, ca=rabbitmq.certificate)
    result = caller_with({"ARGYLL_SECRET_BROKER": url}).perform(message("depot"), PATIENT)
    if error:
        assert (error in result.error, result.in_doubt, depot.get()) == (True, False, None), result
    else:
        assert result == Accepted()


def test_a_celery_worker_takes_the_message_and_retries_it_within_the_attempt(rabbitmq, terminal):
    shutil.copy(celery_shop.__file__, terminal.folder)
    command = "-m celery -A celery_shop worker -P solo -l info --without-mingle --without-gossip"
    worker = terminal.run(sys.executable, *command.split(), ARGYLL_SECRET_BROKER=rabbitmq.url)
    with Stack(ARGYLL_SECRET_BROKER=rabbitmq.url) as stack, Client(stack.url, token="") as client:
        celery_shop.tasks.register(client)
        worker.shows("ready.")
        flow = client.run("patient", {"card": "c-1", "order": {"sku": "tea", "due": "2031-02-03"}})
    assert (flow.error, flow.result) == (None, {"paid": "c-1 for jam"})
