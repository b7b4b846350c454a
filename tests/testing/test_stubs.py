"""What a stub may answer, and what it is told."""

import pytest

from argyll.sdk import EngineError, Fail, Webhook, step
from argyll.testing import NoStub, Response, Sandbox, rehearse
from tests.support.connections import through
from tests.support.definitions import code, script


def charge(undo=None, **invoke):
    return {
        "id": "charge",
        "type": "service",
        "handling": "compensated",
        "http": {
            "invoke": {"endpoint": "https://pay.example/charges"} | invoke,
            "compensate": {"endpoint": "https://pay.example/charges/{charge_id}", "method": "DELETE"}
            | (undo or {}),
        },
        "attributes": {"amount": {"role": "required"}, "charge_id": {"role": "output", "compensated": True}},
    }


REFUSE = script("refuse", 'error("no")', "lua", needs=["charge_id"])
PAID = {"charge_id": "c-1"}


def test_a_step_with_no_function_and_no_stub_is_an_error_until_it_has_one():
    engine = Sandbox(charge())
    with pytest.raises(NoStub, match="step 'charge' has neither a function nor a stub"):
        engine.start("charge", {"amount": 5}, id="one")
    assert engine.calls == []
    engine.stub("charge", PAID)
    assert engine.wait("one").result == PAID


def test_answers_are_given_in_turn_and_the_last_is_repeated():
    engine = Sandbox(charge())
    engine.stub("charge", TimeoutError, ConnectionError("down"), PAID, Fail("declined"))
    flows = [engine.run("charge", {"amount": 5}) for _ in range(3)]
    assert [flow.result or flow.error for flow in flows] == [
        PAID,
        *["step charge failed: HTTP 422: declined"] * 2,
    ]
    assert [call.attempt for call in engine.calls] == [1, 2, 3, 1, 1]


def test_a_function_gets_the_inputs_and_the_call_by_name():
    async def later(**inputs):
        return {"charge_id": inputs}

    engine = Sandbox(charge())
    engine.stub("charge", lambda amount, call: {"charge_id": [amount, call.flow_id]}, later)
    assert engine.run("charge", {"amount": 5}, id="one").result == {"charge_id": [5, "one"]}
    assert engine.run("charge", {"amount": 6}).result == {"charge_id": {"amount": 6}}


def test_an_assertion_in_a_stub_fails_the_test_and_is_not_retried():
    def picky(amount):
        assert amount == 6

    engine = Sandbox(charge())
    engine.stub("charge", picky)
    with pytest.raises(AssertionError):
        engine.run("charge", {"amount": 5})


def test_a_stub_that_does_not_fit_says_why():
    engine = Sandbox(charge(), REFUSE)
    with pytest.raises(EngineError, match="chrage"):
        engine.stub("chrage", PAID)
    with pytest.raises(TypeError, match="'refuse' is a script Step, which makes no call"):
        engine.stub("refuse", {})
    with pytest.raises(TypeError, match="must give outputs by name or a Response, not 'c-1'"):
        engine.stub("charge", "c-1")
    engine.stub("charge", lambda price: PAID)
    with pytest.raises(TypeError, match="takes price, but can have only call, amount"):
        engine.start("charge", {"amount": 5})


def test_a_stubbed_step_is_undone_without_more_ado_unless_its_undo_is_stubbed_too():
    engine = Sandbox(charge(), REFUSE)
    engine.stub("charge", PAID)
    assert engine.run("refuse", {"amount": 5}).attention == []
    request = engine.calls[-1].request
    assert (request.method, request.url) == ("DELETE", "https://pay.example/charges/c-1")
    engine.stub("charge", undo=[Response(503), Fail("too late")])
    [entry] = engine.run("refuse", {"amount": 5}).attention
    assert (entry.kind, entry.error) == ("not_undone", "HTTP 422: too late")


def test_a_stub_replaces_a_function_and_leaves_its_compensator():
    refunded = []

    @step(output="charge_id")
    def charge() -> str:
        raise AssertionError

    @charge.compensator
    def refund(charge_id: str) -> None:
        refunded.append(charge_id)

    engine = Sandbox(charge, REFUSE)
    engine.stub("charge", PAID)
    engine.run("refuse")
    assert refunded == ["c-1"]


def test_an_async_step_calls_back_with_its_outputs_and_waits_without_any():
    engine = Sandbox(charge(mode="async", undo={"mode": "async"}), REFUSE)
    engine.stub("charge", PAID, None)
    assert engine.status(engine.start("refuse", {"amount": 5})) == "failed"
    flow_id = engine.start("charge", {"amount": 5})
    assert engine.status(flow_id) == "active"
    Webhook(engine.calls[-1].webhook_url).complete(PAID)
    assert engine.state(flow_id).result == PAID


def test_retry_after_holds_the_retry_back():
    engine = Sandbox(charge())
    engine.stub("charge", Response(503, "busy", {"retry-after": 600}), PAID)
    flow = engine.run("charge", {"amount": 5})
    assert (flow.completed_at - flow.created_at).total_seconds() == 600


SHAPED = charge(
    request=code('{form: {amount: amount * 100}, query: {expand: "all"}}'),
    response=code(
        "case status {202: {follow: headers.location, after: 5000},"
        " 200: {outputs: {charge_id: body.id}}, null}"
    ),
)


def test_request_and_response_scripts_run_when_a_stub_answers_as_http_does():
    engine = Sandbox(SHAPED)
    engine.stub("charge", Response(202, headers={"Location": "/jobs/1"}), Response(200, {"id": "c-1"}))
    flow = engine.run("charge", {"amount": 5})
    assert (flow.result, (flow.completed_at - flow.created_at).total_seconds()) == (PAID, 5)
    first, follow = (call.request for call in engine.calls)
    assert (first.form, first.query) == ({"amount": "500"}, {"expand": "all"})
    assert (follow.method, follow.url) == ("GET", "https://pay.example/jobs/1")


def test_plain_outputs_and_exceptions_stand_for_a_response_script_too():
    engine = Sandbox(SHAPED)
    engine.stub("charge", PAID, Fail("declined"))
    assert engine.run("charge", {"amount": 5}).result == PAID
    assert engine.run("charge", {"amount": 5}).error == "step charge failed: HTTP 422: declined"


def test_a_rehearsal_tells_a_follow_from_a_repeat():
    jobs = []

    def answer(call):
        if call.request.method == "GET":
            return Response(200, {"id": "c-1"})
        jobs.append(call.receipt_token)
        return Response(202, headers={"Location": "/jobs/1"})

    def setup(engine):
        jobs.clear()
        engine.stub("charge", answer)

    with pytest.raises(
        AssertionError, match=r"2\. charge ran again with the same token\n  3\. charge made follow 1"
    ):
        rehearse(SHAPED, "charge", {"amount": 5}, setup=setup, check=lambda flow: len(jobs) <= 1)


def with_oauth2(**invoke):
    oauth2 = {
        "token_url": "https://pay.example/token",
        "client_id": "a",
        "client_secret": "${ARGYLL_SECRET_A}",
    }
    definition = through("pay", charge(**invoke)) | {"work_config": {"max_retries": 0}}
    return Sandbox(
        {"connections": [{"id": "pay", "base_url": "https://pay.example", "oauth2": oauth2}]}, definition
    )


def test_a_connections_first_401_is_repeated_and_its_second_is_a_refusal():
    engine = with_oauth2()
    engine.stub("charge", Response(401), PAID, Response(401))
    assert engine.run("charge", {"amount": 5}).result == PAID
    assert engine.run("charge", {"amount": 5}).error == "step charge failed: HTTP 401"
    assert [call.request.headers["Authorization"] for call in engine.calls] == ["Bearer ACCESS_TOKEN"] * 4


def test_a_script_cannot_set_the_header_that_carries_a_connections_token():
    engine = with_oauth2(request=code('{headers: {Authorization: "mine"}}'))
    assert "Authorization cannot be set" in engine.run("charge", {"amount": 5}).error
