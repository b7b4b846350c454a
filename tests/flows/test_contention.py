"""A Flow that a worker is changing as fast as it can still hears from everyone else."""

from tests.support import Stack, until


def test_a_cancel_gets_in_between_the_commits_of_a_wide_flow(api, service):
    each = {"part": {"role": "required", "required": {"for_each": True}}}
    api.register(service.step("pack", attributes=each, work_config={"parallelism": 16}))
    flow_id = api.start("pack", part=list(range(5000)))
    until(lambda: len(service.calls()) >= 50)

    assert api.post(f"/engine/flows/{flow_id}/cancel").status_code == 200
    assert api.deactivated(flow_id, 60)["error"] == "cancelled"
    assert len(service.calls()) < 2500
    events = api.events(flow_id)
    assert [event["sequence"] for event in events] == list(range(len(events)))
    assert sum(event["type"] in ("work_succeeded", "work_failed") for event in events) == 5000


def test_a_reservation_whose_maker_died_runs_out(stack, api, service):
    api.register(service.step("pay", mode="async"))
    flow_id = api.start("pay")
    [call] = until(service.calls)
    with stack.connect(autocommit=True) as connection:
        connection.execute(
            "UPDATE flow_state SET reserved_until = extract(epoch FROM now()) * 1000 + 500 WHERE id = %s",
            [flow_id],
        )
    assert call.call_back({}).status_code == 200
    assert api.deactivated(flow_id)["status"] == "completed"


def test_a_repeated_start_does_not_wait_for_a_commit_of_its_flow(stack, api, service):
    api.register(service.step("pay", mode="async"))
    flow_id = api.start("pay", {"id": api.unique("order")})
    with stack.connect() as slow_commit:
        slow_commit.execute("UPDATE flow_state SET version = version WHERE id = %s", [flow_id])
        assert api.start("pay", {"id": flow_id}) == flow_id


def test_a_database_that_turns_read_only_is_an_outage(service):
    with Stack() as stack, stack.connect(autocommit=True) as admin:

        def set_read_only(value):
            admin.execute(f"ALTER SYSTEM SET default_transaction_read_only = {value}")
            admin.execute("SELECT pg_reload_conf()")

        answer = service.gate()
        stack.api.register(service.step("pay", lambda call: answer.wait() and {}))
        flow_id = stack.api.start("pay")
        until(service.calls)
        set_read_only("on")
        until(lambda: stack.api.post("/engine/apply", {"steps": [service.step("other")]}).status_code == 503)
        answer.set()
        assert stack.api.post("/engine/flows", {"goals": ["pay"]}).status_code == 503
        assert stack.api.get("/health").status_code == 503
        set_read_only("off")
        assert stack.api.deactivated(flow_id)["status"] == "completed"
        assert len(service.calls()) == 1


def test_names_and_reasons_that_could_not_be_stored_are_refused(api, service):
    api.register(service.step("pay", mode="async"))
    refusal = api.post("/engine/flows", {"goals": ["pay"], "inputs": {"n" * 201: 1}})
    assert (refusal.status_code, "1 to 200 characters" in refusal.text) == (400, True)
    refusal = api.post(f"/engine/flows/{api.start('pay')}/cancel", {"reason": "r" * 1001})
    assert (refusal.status_code, "reason" in refusal.text) == (400, True)
