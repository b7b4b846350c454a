import pytest
import redis

from argyll.calls import brokers
from argyll.local.servers import Redis
from argyll.model.calls.attempts import Accepted, TaskMessage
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
