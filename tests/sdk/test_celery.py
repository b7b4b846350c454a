"""A user's Celery tasks as Steps, on a real prefork worker."""

import json
import os
import shutil
import signal
import socket
import sys
from contextlib import closing
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import pytest
import redis
from celery import Celery
from kombu import Exchange, Queue
from kombu.common import Broadcast
from pydantic import BaseModel, Field

from argyll.model.values.json import LongDecimal
from argyll.sdk import Client, DefinitionError
from argyll.sdk.celery import Tasks
from argyll.testing import Sandbox
from tests.docs import transcripts
from tests.docs.pages import ROOT, blocks
from tests.sdk import celery_shop
from tests.support import Api, Stack, until
from tests.support.terminal import Terminal

REFUSE = {
    "id": "refuse",
    "type": "script",
    "script": {"language": "argyll", "script": "1 / 0"},
    "attributes": {"reservation": {"role": "required"}},
}


def task_step(id, name, broker="BROKER", needs=(), gives=(), **invoke):
    attributes = {each: {"role": "required"} for each in needs} | {each: {"role": "output"} for each in gives}
    task = {"broker": f"${{ARGYLL_SECRET_{broker}}}", "invoke": {"name": name, **invoke}}
    return {
        "id": id,
        "type": "task",
        "task": task,
        "attributes": attributes,
        "work_config": {"max_retries": 0},
    }


@pytest.fixture(scope="module")
def silent_broker():
    with closing(socket.create_server(("127.0.0.1", 0))) as server:
        yield f"redis://:hunter2-hunter2@127.0.0.1:{server.getsockname()[1]}"


@pytest.fixture(scope="module")
def brokers(redis_server, silent_broker):
    server = redis_server.url.removesuffix("/0")
    urls = {"BROKER": f"{server}/7", "SHOP_BROKER": f"{server}/8", "SILENT": silent_broker}
    return {f"ARGYLL_SECRET_{name}": url for name, url in urls.items()}


@pytest.fixture(scope="module")
def stack(brokers):
    with Stack(**brokers) as running:
        yield running


class Shop:
    def __init__(self, terminal, api, worker):
        self.worker = worker
        self.api, self._notes = api, terminal.folder / "notes"

    def forget(self):
        self._notes.write_text("")

    def notes(self):
        return [json.loads(line) for line in self._notes.read_text().splitlines()]


@pytest.fixture(scope="module")
def running_shop(stack, brokers, tmp_path_factory):
    with Terminal(tmp_path_factory.mktemp("shop")) as terminal:
        shutil.copy(celery_shop.__file__, terminal.folder)
        command = [
            "-A",
            "celery_shop",
            "worker",
            "-P",
            "prefork",
            "-c",
            2,
            "-Q",
            "celery,returns",
            "-l",
            "info",
        ]
        worker = terminal.run(sys.executable, "-m", "celery", *command, **brokers)
        worker.shows("ready.")
        yield Shop(terminal, Api(stack.url), worker)


@pytest.fixture
def shop(running_shop, stack):
    with Client(stack.url, token="") as client:
        celery_shop.tasks.register(client)
    running_shop.forget()
    return running_shop


def test_a_task_that_raises_is_retried_with_its_token_and_undone_on_its_own_queue(shop):
    shop.api.register(REFUSE)
    state = shop.api.run("refuse", sku="flaky")
    [(token, item)] = state["executions"]["reserve"]["work_items"].items()
    assert item["status"] == "compensated"
    assert shop.notes() == [
        ["reserve", "flaky", [token, 1]],
        ["reserve", "flaky", [token, 2]],
        ["release", "r-flaky", [token, 1]],
    ]
    [first] = shop.api.events(state["id"], "work_not_completed")
    assert first["data"]["error"] == "HTTP 500: ConnectionError: try again"


def test_fail_is_final_and_leaves_nothing_to_undo(shop):
    state = shop.api.run("reserve", sku="gone")
    assert (state["error"].endswith("none left"), len(shop.notes())) == (True, 1)


def test_a_task_that_replaces_itself_fails_at_once_and_sends_nothing(shop):
    state = shop.api.run("reserve", sku="other")
    assert ("can't use replace()" in state["error"], len(shop.notes())) == (True, 1)


def test_any_text_reaches_the_task_and_comes_back(shop):
    text = "\0 é \ud800 ${ARGYLL_SECRET_BROKER}"
    assert shop.api.run("reserve", sku=text)["result"] == {"reservation": f"r-{text}"}


def test_an_attempt_whose_process_is_killed_times_out_and_is_retried(shop):
    flow_id = shop.api.start("reserve", sku="slow")
    [pid] = until(lambda: [note[1] for note in shop.notes() if note[0] == "pid"])
    os.kill(pid, signal.SIGKILL)
    assert shop.api.deactivated(flow_id)["result"] == {"reservation": "r-slow"}


def test_a_task_that_outlasts_its_heartbeat_runs_once(shop):
    assert (shop.api.run("encode", film="long")["status"], len(shop.notes())) == ("completed", 1)


def test_a_task_goes_on_from_its_last_progress_after_an_error_and_after_its_process_dies(shop):
    assert shop.api.run("encode", film="short")["status"] == "completed"
    assert [progress for _, progress, _ in shop.notes()] == [None, {"frame": 2}, {"frame": 2}]


def test_a_task_hears_of_a_cancel_and_its_own_retry_may_still_finish_and_be_undone(shop):
    flow_id = shop.api.start("poll")
    until(shop.notes)
    shop.api.post(f"/engine/flows/{flow_id}/cancel")
    assert not shop.api.deactivated(flow_id).get("attention")
    assert [note[:-1] for note in shop.notes()] == [["poll", 0], ["poll", 1], ["forget"]]


def test_types_are_converted_and_celerys_own_retry_stays_within_the_attempt(shop):
    state = shop.api.run("schedule", order={"sku": "tea", "due": "2031-02-03"})
    assert state["result"] == {"day": "2031-02-03"}
    assert [(year, attempt) for _, year, (_, attempt) in shop.notes()] == [(2031, 1), (2031, 1)]
    assert "input 'order'" in shop.api.run("schedule", order={"sku": "tea", "due": "soon"})["error"]


ORDER = {"sku": "tea", "due": "2031-02-03"}


def test_celerys_own_retry_outlasts_the_timeout_with_other_arguments_and_logs_none(shop):
    assert shop.api.run("patient", card="card-4242", order=ORDER)["result"] == {"paid": "card-4242 for jam"}
    assert [(year, tries, attempt) for _, year, tries, (_, attempt) in shop.notes()] == [
        (2031, 1, 1),
        (2031, 2, 1),
    ]
    assert "used up its own retries" in shop.api.run("patient", card="card-4240", order=ORDER)["error"]
    shop.worker.shows("used up its own retries")
    assert "card-424" not in shop.worker.output


def test_fail_is_final_in_a_task_that_retries_every_exception(shop):
    assert (shop.api.run("stubborn", sku="tea")["error"].endswith("none left"), len(shop.notes())) == (
        True,
        2,
    )


def test_a_worker_runs_a_step_that_only_another_program_has_defined(shop):
    elsewhere = Tasks(celery_shop.app, broker="ARGYLL_SECRET_BROKER")
    elsewhere.step(celery_shop.label, output="label", after="paid", retries=0)
    shop.api.register(*elsewhere.definitions())
    assert shop.api.run("label", sku="tea", paid=True)["result"] == {"label": {"text": "tea"}}


def test_a_long_decimal_reaches_a_task_unrounded(shop):
    amount = LongDecimal("12345678901234567.89")
    with Client(shop.api.url, token="") as client:
        assert client.run("book", {"amount": amount}).result == {"booked": "Decimal('12345678901234567.89')"}


def test_a_repeat_whose_input_does_not_fit_leaves_the_doubt_of_the_attempt_before(shop, brokers):
    # The first attempt goes to a queue with no worker, and times out.
    step = task_step("schedule", "shop.schedule", needs=["order"], queue="lost", timeout=1500)
    step["work_config"] = {"max_retries": 1, "init_backoff": 1}
    assert shop.api.post("/engine/apply", {"steps": [step]}).ok
    flow_id = shop.api.start("schedule", order="no order")
    with redis.Redis.from_url(brokers["ARGYLL_SECRET_BROKER"]) as broker:
        until(lambda: broker.llen("lost") == 2)
        broker.lmove("lost", "celery", "LEFT", "LEFT")
    state = shop.api.deactivated(flow_id)
    [item] = state["executions"]["schedule"]["work_items"].values()
    assert ("input 'order'" in state["error"], item.get("in_doubt")) == (True, True)


def test_celerys_own_retry_leaves_out_what_the_step_only_waits_for(shop):
    state = shop.api.run("reschedule", order={"sku": "tea", "due": "2031-02-03"}, approved=True)
    assert state["result"] == {"new_day": "2031-02-03"}


def test_a_task_that_anything_else_calls_is_as_it_was(shop, brokers):
    with Celery(broker=brokers["ARGYLL_SECRET_BROKER"], set_as_current=False) as sender:
        sender.send_task("shop.reserve", ["tea"])
    assert until(shop.notes) == [["reserve", "tea", None]]


def test_a_step_from_a_file_takes_the_tasks_dict_and_an_unknown_task_is_named(shop):
    shop.api.register(
        task_step("plain", "shop.plain", needs=["n"], gives=["twice"]), task_step("typo", "shop.plan")
    )
    assert shop.api.run("plain", n=4)["result"] == {"twice": 8}
    assert shop.notes()[0][2] is not None
    assert shop.api.run("typo")["error"].endswith("the Celery worker has no task shop.plan")
    assert "__type__" in shop.api.run("plain", n=[{"__type__": "bytes", "__value__": "x"}])["error"]


def test_a_task_may_call_itself(shop):
    assert shop.api.run("factorial", n=4)["result"] == {"product": 24}


@pytest.mark.parametrize(
    ("kind", "error"), [("coroutine", "has not run"), ("generator", "has not run"), ("nan", "ValueError")]
)
def test_a_result_that_is_no_result_is_reported_at_once_and_not_as_done(shop, kind, error):
    shop.api.register(task_step("odd", "shop.odd", needs=["kind"]))
    assert error in shop.api.run("odd", kind=kind)["error"]


def test_a_message_that_outlives_its_attempt_is_not_run(shop, brokers):
    shop.api.register(task_step("plain", "shop.plain", needs=["n"], queue="unserved", timeout=100))
    assert "no callback within 100 ms" in shop.api.run("plain", n=1)["error"]
    with redis.Redis.from_url(brokers["ARGYLL_SECRET_BROKER"]) as broker:
        assert broker.rpoplpush("unserved", "celery")
    shop.api.run("reserve", sku="tea")
    assert [note[0] for note in shop.notes()] == ["reserve"]


def test_a_broker_that_hangs_holds_up_no_other_step_and_leaves_no_doubt(shop, stack):
    shop.api.register(task_step("stuck", "shop.plain", broker="SILENT"))
    stuck = [shop.api.start("stuck") for _ in range(30)]
    assert shop.api.run("reserve", sku="tea")["status"] == "completed"
    for state in map(shop.api.deactivated, stuck):
        [item] = state["executions"]["stuck"]["work_items"].values()
        assert "the broker ${ARGYLL_SECRET_SILENT} did not take the message" in state["error"]
        assert not item.get("in_doubt")
    assert "hunter2" not in stack.logs() + json.dumps(state)


def test_the_how_to(stack, brokers, terminal):
    page = ROOT / "docs" / "how-to" / "celery.md"
    (terminal.folder / "shop.py").write_text(blocks(page, "python")[0])
    register, work = (line.split() for line in blocks(page, "sh")[0].splitlines())
    assert terminal.run(sys.executable, *register[1:], ARGYLL_URL=stack.url, **brokers).status() == 0
    worker = terminal.run(sys.executable, "-m", *work, **brokers)
    transcripts.type_commands(page, Api(stack.url))
    worker.shows("released r-teapot")


def test_a_sandbox_runs_the_tasks_with_no_broker(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    engine = Sandbox(celery_shop.tasks, REFUSE)
    assert engine.run("refuse", {"sku": "flaky"}).status == "failed"
    engine.advance(seconds=1)
    notes = [json.loads(line) for line in (tmp_path / "notes").read_text().splitlines()]
    assert [(name, attempt) for name, _, (_, attempt) in notes] == [
        ("reserve", 1),
        ("reserve", 2),
        ("release", 1),
    ]


def test_a_sandbox_runs_celerys_own_retries(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    engine = Sandbox(celery_shop.tasks)
    assert engine.run("patient", {"card": "c-1", "order": ORDER}).result == {"paid": "c-1 for jam"}
    assert "used up" in engine.run("patient", {"card": "c-0", "order": ORDER}).error
    assert engine.run("stubborn", {"sku": "tea"}).error.endswith("none left")
    assert len(engine.calls) == 3


def tasks_with(**settings):
    app = Celery("other", set_as_current=False)
    app.conf.update(settings)
    tasks = Tasks(app, broker="ARGYLL_SECRET_BROKER")

    @app.task(name="pack", shared=False)
    def pack(sku): ...

    tasks.step(pack)
    return tasks


TOPIC = [Queue("celery"), Queue("depot", Exchange("jobs", "topic"), routing_key="pack.#")]


@pytest.mark.parametrize(
    ("route", "expected"),
    [
        ({"exchange": "other", "routing_key": "k"}, {"name": "other", "routing_key": "k", "type": "direct"}),
        (
            {"exchange": "jobs", "routing_key": "pack.a"},
            {"name": "jobs", "routing_key": "pack.a", "type": "topic"},
        ),
        (
            {"queue": "depot", "routing_key": "pack.b"},
            {"name": "jobs", "routing_key": "pack.b", "type": "topic"},
        ),
    ],
)
def test_a_definition_names_the_exchange_that_the_app_routes_to(route, expected):
    [step] = tasks_with(task_queues=TOPIC, task_routes={"pack": route}).definitions()
    assert step["task"]["invoke"] == {"name": "pack", "exchange": expected, "heartbeat": 30_000}
    assert Sandbox(step).steps.get("pack")["task"]["invoke"]["exchange"] == expected


@pytest.mark.parametrize(
    ("settings", "mistake"),
    [
        ({"accept_content": ["pickle"]}, 'add "json" to its accept_content'),
        ({"broker_transport_options": {"global_keyprefix": "shop"}}, "global_keyprefix"),
        (
            {"task_routes": [lambda name, args, kwargs, options, **_: kwargs.get("sku")]},
            "reads its arguments",
        ),
        ({"task_routes": [lambda name, args, kwargs, options, **_: args[0]]}, "reads its arguments"),
        ({"task_queues": [Broadcast("all")], "task_routes": {"pack": {"queue": "all"}}}, "fanout"),
    ],
)
def test_an_app_that_the_engines_messages_would_not_suit_is_refused(settings, mistake):
    with pytest.raises(DefinitionError, match=mistake):
        tasks_with(**settings).definitions()


@dataclass
class Basket:
    owner: "OnlyForTypeCheckers"  # noqa: F821


def test_a_type_that_only_a_type_checker_imports_takes_any_value():
    app = Celery("other", set_as_current=False)

    @app.task(bind=True, shared=False)
    def count(self: "Task", skus: "Sequence[str]", basket: Basket, day: "date") -> "Count":  # noqa: F821
        return len(skus) + len(basket) + day.day

    tasks = Tasks(app, broker="ARGYLL_SECRET_BROKER")
    tasks.step(count, output="n")
    assert Sandbox(tasks).run("count", {"skus": "ab", "basket": [1], "day": "2031-02-03"}).result == {"n": 6}


def test_a_definition_names_the_queue_that_the_app_routes_to():
    assert celery_shop.tasks.definitions()[0]["task"] == {
        "broker": "${ARGYLL_SECRET_BROKER}",
        "invoke": {
            "name": "shop.reserve",
            "queue": "celery",
            "timeout": 4000,
            "heartbeat": 30_000,
            "output": "reservation",
        },
        "compensate": {"name": "shop.release", "queue": "returns", "heartbeat": 30_000, "when": "attempted"},
    }


@pytest.mark.parametrize(
    ("define", "mistake"),
    [
        (lambda tasks: Tasks(celery_shop.app, broker="redis://"), "broker must be the name of a variable"),
        (lambda tasks: tasks.step(print), "put @app.task on the function"),
        (
            lambda tasks: tasks.step(celery_shop.plain, mode="async"),
            "mode is for Steps that are called by HTTP",
        ),
        (lambda tasks: tasks.step(celery_shop.plain, undo=celery_shop.release), "'reservation' is no input"),
    ],
)
def test_a_mistake_is_named_where_it_is_made(define, mistake):
    with pytest.raises(DefinitionError, match=mistake):
        define(Tasks(celery_shop.app, broker="ARGYLL_SECRET_BROKER"))


def test_a_brokers_url_is_refused_in_a_definition_and_not_echoed(stack):
    step = task_step("leak", "shop.plain")
    step["task"]["broker"] = "redis://:hunter2@localhost"
    refused = Api(stack.url).post("/engine/steps", step)
    assert (refused.status_code, "task.broker" in refused.text, "hunter2" in refused.text) == (
        400,
        True,
        False,
    )


class Quote(BaseModel):
    unit_price: Decimal = Field(alias="unitPrice")


def test_tasks_with_celerys_own_retries_and_pydantic_are_taken_as_they_are():
    app = Celery("other", set_as_current=False)

    @app.task(pydantic=True, pydantic_dump_kwargs={"by_alias": True}, autoretry_for=(OSError,), shared=False)
    def double(quote: Quote) -> Quote:
        return Quote(unitPrice=2 * quote.unit_price)

    tasks = Tasks(app, broker="ARGYLL_SECRET_BROKER")
    tasks.step(double, output="doubled")
    assert Sandbox(tasks).run("double", {"quote": {"unitPrice": "1.5"}}).result == {
        "doubled": {"unitPrice": "3.0"}
    }
    assert double(quote={"unitPrice": 1}) == {"unitPrice": "2"}
