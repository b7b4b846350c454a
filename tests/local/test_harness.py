import psutil
import psycopg
import pytest
import redis

from tests.support import Api, Service, Stack, problem, until


@pytest.mark.parametrize("turn", [1, 2])
def test_each_test_gets_a_fresh_migrated_database_and_an_empty_redis(database_url, redis_url, turn):
    with psycopg.connect(database_url) as connection:
        assert connection.execute("SELECT name FROM migration").fetchall()
        connection.execute("CREATE TABLE leftover ()")
    with redis.Redis.from_url(redis_url) as client:
        assert client.incr("leftover") == 1


def test_a_route_gives_its_answers_in_turn_and_records_the_calls(service):
    service.route("/pay", problem(503), lambda call: {"paid": call.json["amount"]})
    caller = Api(service.url)

    answers = [caller.post("/pay/7?x=1", {"amount": amount}) for amount in (1, 2, 3)]

    assert [answer.status_code for answer in answers] == [503, 200, 200]
    assert answers[2].json() == {"paid": 3}
    assert caller.get("/payday").status_code == 404
    assert [(call.path, call.json["amount"]) for call in service.calls("/pay")] == [
        ("/pay/7?x=1", amount) for amount in (1, 2, 3)
    ]


def test_a_route_that_raises_fails_its_test():
    with pytest.raises(ZeroDivisionError), Service() as service:
        Api(service.route("/broken", lambda call: 1 / 0)).get("")


def test_a_stack_freezes_crashes_and_restarts_its_servers():
    with Stack(None) as stack:
        with psycopg.connect(stack.database_url) as connection:
            connection.execute("CREATE TABLE kept AS SELECT 7")
        stack.freeze("postgres")
        family = [psutil.Process(pid) for pid in stack.pids("postgres")]
        until(lambda: {member.status() for member in family} <= {"stopped", "zombie"})
        stack.crash_postgres()
        stack.kill("redis")
        assert stack.pids("postgres") == stack.pids("redis") == []

        stack.start("postgres")
        stack.start("redis")

        stack.flush_redis()
        with psycopg.connect(stack.database_url) as connection:
            assert connection.execute("SELECT * FROM kept").fetchall() == [(7,)]
        assert "automatic recovery" in stack.logs("postgres")
