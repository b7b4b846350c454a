import kombu
import pytest
import redis

from argyll.calls import brokers
from argyll.local.servers import Redis
from argyll.model.calls.attempts import Accepted, TaskMessage
from argyll.model.definitions.steps import Exchange, ExchangeType
from tests.calls.wire import PATIENT, call

MESSAGE = call("", task=TaskMessage("${ARGYLL_SECRET_BROKER}", "stock", "shop.reserve"))


@pytest.mark.parametrize(
    "url",
    [
        "redis://:hunter/two@127.0.0.1:1/0",
        "redis://:hunter#two@127.0.0.1:1/0",
        "amqp://shop:hunter?two@127.0.0.1:1//",
        "redis://:[hunter]@127.0.0.1:1/0",
        "redis://127.0.0.1:1/0?hunter=two",
    ],
)
def test_a_url_that_cannot_be_read_is_named_and_not_quoted(caller_with, url):
    failure = caller_with({"ARGYLL_SECRET_BROKER": url}).perform(MESSAGE, PATIENT)
    assert failure.error.startswith("the broker ${ARGYLL_SECRET_BROKER} ")
    assert ("hunter" in failure.error, failure.in_doubt, failure.unanswered) == (False, False, False)


def test_a_redis_url_may_be_spelled_as_for_the_engines_own(caller_with, redis_url):
    url = f"{redis_url.removesuffix('/0')}?db=3&socket_keepalive=true"
    assert caller_with({"ARGYLL_SECRET_BROKER": url}).perform(MESSAGE, PATIENT) == Accepted()
    with redis.Redis.from_url(url) as broker:
        assert broker.llen("stock") == 1


def test_a_broker_that_went_down_between_two_messages_leaves_no_doubt(caller_with, tmp_path, monkeypatch):
    monkeypatch.setattr(brokers, "_IDLE_SECONDS", 0)
    with Redis(tmp_path / "redis", tmp_path / "log") as server:
        caller = caller_with({"ARGYLL_SECRET_BROKER": server.url})
        for _ in range(20):
            assert caller.perform(MESSAGE, PATIENT) == Accepted()
        with redis.Redis.from_url(server.url) as broker:
            assert len(broker.client_list()) < 10
    failure = caller.perform(MESSAGE, PATIENT)
    assert (failure.unanswered, failure.in_doubt) == (True, False)


@pytest.mark.parametrize(
    "url", ["sqs://", "sqs://key:hunter@", "sentinel://127.0.0.1:1", "memory://", "redis+socket:///s"]
)
def test_a_broker_that_cannot_work_is_refused_by_name(caller_with, url):
    failure = caller_with({"ARGYLL_SECRET_BROKER": url}).perform(MESSAGE, PATIENT)
    assert f"is {url.partition(':')[0]}://, which the engine can't publish to" in failure.error
    assert ("hunter" in failure.error, failure.unanswered) == (False, False)


def test_redis_routes_by_the_bindings_of_a_topic(caller_with, redis_url):
    def to(key):
        exchange = Exchange("jobs", key, ExchangeType.TOPIC)
        return call("", task=TaskMessage("${ARGYLL_SECRET_BROKER}", exchange, "shop.pack"))

    with kombu.Connection(redis_url) as broker:
        queue = kombu.Queue("depot", kombu.Exchange("jobs", "topic"), "pack.#", channel=broker.channel())
        queue.declare()
        caller = caller_with({"ARGYLL_SECRET_BROKER": redis_url})
        failure = caller.perform(to("ship.tea"), PATIENT)
        assert ("no queue for the key ship.tea" in failure.error, failure.in_doubt) == (True, False)
        assert caller.perform(to("pack.tea"), PATIENT) == Accepted()
        assert queue.get(no_ack=True).headers["task"] == "shop.pack"
