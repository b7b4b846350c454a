"""Who did what, and who may answer a wait: on a web process with named tokens, Postgres and a worker."""

import json
from itertools import count

import pytest
from click.testing import CliRunner

from argyll.api.operation import Operation
from argyll.cli import main
from argyll.sdk import Client, EngineError, approval
from tests.support import Api, Stack, until
from tests.support.definitions import code, script
from tests.web.clients import refusal

ROLES = {"lead": "admin", "ops": "operator", "ann": "approver", "bob": "approver", "app": "runner"}
TOKENS = {name: name * 12 for name in ROLES}
SECRET = "ARGYLL_SECRET_HOOK"

_numbers = count()


@pytest.fixture(scope="module")
def stack():
    tokens = ",".join(f"{name}={role}:{TOKENS[name]}" for name, role in ROLES.items())
    settings = {"ARGYLL_ENCRYPTION_KEYS": "A" * 43 + "=", SECRET: SECRET}
    with Stack("web", "worker", ARGYLL_AUTH=None, ARGYLL_API_TOKENS=tokens, **settings) as stack:
        yield stack


@pytest.fixture
def by(stack):
    clients = {name: Client(stack.url, token) for name, token in TOKENS.items()}
    yield clients
    for each in clients.values():
        each.close()


@pytest.fixture
def lead(by):
    return by["lead"]


@pytest.fixture
def id():
    return f"it{next(_numbers)}"


def waiting(id, **block):
    return {"id": id, "type": "wait", "wait": {"signal": id, **block}}


def done_to(lead, target):
    return [(each.action, each.actor) for each in lead.audit(target)][::-1]


def actors(lead, flow_id, type):
    return [each.data.get("actor") for each in lead.events(flow_id) if each.type == type]


def status_of(call, *arguments, **options):
    with pytest.raises(EngineError) as raised:
        call(*arguments, **options)
    return raised.value.status


def deactivated(lead, flow_id):
    return until(lambda: (flow := lead.state(flow_id)).deactivated_at and flow)


def test_a_row_that_may_change_something_must_say_what_is_audited():
    with pytest.raises(TypeError, match="audit="):
        Operation("careless", "POST /engine/careless", None, "", print, "")


def test_each_deed_on_a_flow_has_one_entry_and_a_repeat_or_a_refusal_none(by, lead, id):
    lead.apply(steps=[waiting(id)])
    ops, again = by["ops"].on_behalf_of("ticket-9"), f"{id}-again"
    by["app"].start(id, id=id)
    assert status_of(ops.retry, id) == 409
    for _ in range(2):
        ops.cancel(id, reason="a duplicate")
    deactivated(lead, id)
    for _ in range(2):
        ops.retry(id, id=again)
    ops.resolve(id, "stands")
    lead.state(id), lead.state(id, reveal=True)

    assert done_to(lead, f"flow/{id}") == [("cancel", "ops"), ("retry", "ops"), ("reveal", "lead")]
    [cancel] = lead.audit(f"flow/{id}", action="cancel")
    assert (cancel.on_behalf_of, cancel.note) == ("ticket-9", "a duplicate")
    assert actors(lead, id, "flow_started") + actors(lead, id, "flow_failed") == ["app", "ops"]
    [started] = until(lambda: [each for each in lead.events(again) if each.type == "flow_started"])
    assert (started.data["actor"], started.data["on_behalf_of"]) == ("ops", "ticket-9")

    lead.cancel(again), deactivated(lead, again)
    lead.erase(id)
    assert status_of(lead.erase, id) == 404
    assert done_to(lead, f"flow/{id}")[2:] == [("reveal", "lead"), ("erase", "lead")]
    assert [each.note for each in lead.audit(f"flow/{id}")] == [None] * 4


def test_a_note_holds_no_sensitive_value(lead, id):
    card = {f"{id}_card": {"role": "required", "sensitive": True}}
    lead.apply(steps=[waiting(id) | {"attributes": card}])
    lead.start(id, {f"{id}_card": "4242424242424242"}, id=id)
    lead.cancel(id, reason="4242424242424242 is stolen")
    [entry] = lead.audit(f"flow/{id}")
    assert entry.note.endswith("is stolen") and "4242" not in entry.note


def test_each_definition_that_changes_has_an_entry_and_its_event_an_actor(by, lead, id):
    app, target = by["app"], f"step/{id}"
    for _ in range(2):
        app.apply(steps=[script(id)], owner=id)
        by["ops"].pause(id)
    app.apply(steps=[script(id, tags=["new"])], owner=id, dry_run=True)
    app.apply(steps=[script(id, tags=["new"])], owner=id)
    for _ in range(2):
        by["ops"].resume(id)
    lead.apply(steps=[script(id, tags=["new"])], owner=f"{id}-2", take_over=True)
    lead.apply(owner=f"{id}-2", prune=True)

    actions, names = zip(*done_to(lead, target), strict=True)
    assert actions == ("create", "pause", "update", "resume", "update", "delete")
    assert names == ("app", "ops", "app", "ops", "lead", "lead")
    assert [each.data["actor"] for each in lead.catalog_events()[-4:]] == ["app", "app", "lead", "lead"]


def test_a_replay_is_its_caller_s_and_the_flow_that_it_starts_the_trigger_s(stack, by, lead, id):
    start = code(f'{{start: {{id: "{id}", goals: ["{id}"]}}}}')
    lead.apply(
        triggers=[{"id": id, "webhook": {"scheme": "token", "secret": f"${{{SECRET}}}"}, "script": start}]
    )
    assert Api(stack.url).post(f"/hooks/{id}?token={SECRET}", {}).status_code == 422
    lead.apply(steps=[script(id)])
    assert [by["ops"].triggers.replay(id).replayed for _ in range(2)] == [1, 0]
    assert done_to(lead, f"trigger/{id}") == [("create", "lead"), ("replay", "ops")]
    assert actors(lead, id, "flow_started") == [f"trigger/{id}"]


def test_forgetting_a_key_is_recorded_without_the_key(lead, id):
    feed = {"id": id, "value": 0, "attributes": [id], "key": id, "fold": code("feed + 1")}
    lead.apply(steps=[script(id, f'{{{id}: "ann@example.com"}}', gives=[id])], feeds=[feed])
    deactivated(lead, lead.start(id))
    for _ in range(2):
        lead.feeds.forget(id, "ann@example.com")
    assert done_to(lead, f"feed/{id}") == [("create", "lead"), ("erase", "lead")]
    assert "example.com" not in json.dumps([each.to_json() for each in lead.audit()])


def test_what_a_runner_reports_has_its_name(by, lead, id):
    lead.apply(steps=[{"id": id, "type": "runner"}])
    lead.start(id, id=id)
    ask = {"runner": "r", "steps": [id], "room": 1, "wait": 5000}
    [work] = by["app"].request("POST", "/engine/work", ask)["work"]
    by["app"].request(
        "POST", "/engine/work", {"runner": "r", "reports": [{"lease": work["lease"], "outputs": {}}]}
    )
    assert actors(lead, id, "work_succeeded") == ["app"]


def test_tokens_and_namespaces_have_entries_each_in_its_own_log(stack, lead, id):
    for _ in range(2):
        lead.namespaces.register({"id": id})
    for _ in range(2):
        lead.namespaces.replace({"id": id, "name": "Billing"})
    with Client(f"{stack.url}/ns/{id}", TOKENS["lead"]) as inside:
        inside.request("POST", "/engine/tokens", {"name": id, "role": "reader"})
        inside.request("DELETE", f"/engine/tokens/{id}")
        assert [(each.action, each.target) for each in inside.audit()] == [
            ("delete", f"token/{id}"),
            ("create", f"token/{id}"),
        ]
    lead.request("DELETE", f"/engine/namespaces/{id}")
    assert [action for action, _ in done_to(lead, f"namespace/{id}")] == ["create", "update", "delete"]
    assert done_to(lead, f"token/{id}") == []


def test_the_log_is_read_in_pages(lead, id):
    lead.apply(steps=[script(f"{id}-{n}") for n in range(3)])
    first = lead.request("GET", "/engine/audit?limit=2")
    second = lead.request("GET", f"/engine/audit?limit=1&cursor={first['next_cursor']}")
    assert [each["target"] for each in first["entries"] + second["entries"]] == [
        f"step/{id}-{n}" for n in (2, 1, 0)
    ]
    assert (first["count"], first["has_more"]) == (2, True)
    assert status_of(lead.request, "GET", "/engine/audit?action=retyr") == 400


def test_who_asked_may_have_any_name_but_not_any_length(stack, lead, id):
    def register(name):
        headers = {"Argyll-On-Behalf-Of": name.encode()}
        return Api(stack.url, TOKENS["lead"]).request(
            "POST", "/engine/steps", json=script(id), headers=headers
        )

    assert "Argyll-On-Behalf-Of" in refusal(register("x" * 201), 400)
    register("Zoë 李")
    assert [each.on_behalf_of for each in lead.audit(f"step/{id}")] == ["Zoë 李"]


# Assigned waits


@pytest.fixture
def wait(lead, id):
    lead.apply(steps=[approval(id, assignee="{desk}")])
    lead.start(id, {"desk": "ann"}, id=id)
    [wait] = until(lambda: list(lead.waits(signal=id)))
    return wait


def answer(client, wait, **options):
    return client.signal(wait.signal, wait.key, {"approved": True}, **{"token": wait.token} | options)


def test_an_approver_sees_only_its_own_waits(by, lead, wait, id):
    lead.apply(steps=[waiting(f"{id}-open")])
    lead.start(f"{id}-open", id=f"{id}-open")
    [unassigned] = until(lambda: list(lead.waits(signal=f"{id}-open")))
    assert (wait.assignee, wait.inputs) == ("ann", {"desk": "ann"})
    assert wait in list(by["ann"].waits()) and unassigned not in list(by["ann"].waits())
    assert list(by["bob"].waits()) == []
    assert (
        status_of(answer, by["ann"], unassigned)
        == status_of(answer, by["ann"], unassigned, token=None)
        == 403
    )


@pytest.mark.parametrize("name", ["ann", "lead"])
def test_only_the_assignee_or_an_admin_answers_and_is_recorded_once(by, lead, wait, id, name):
    for stranger in ("bob", "ops", "app"):
        assert status_of(answer, by[stranger], wait) == 403
    for _ in range(2):
        answer(by[name], wait, id=id)
    assert deactivated(lead, id).status == "completed"
    assert actors(lead, id, "work_succeeded") == [name]
    assert done_to(lead, f"flow/{id}") == [("answer", name)]
    assert status_of(answer, by[name], wait) == 409


def test_an_approver_needs_only_the_command(stack, lead, wait, id):
    def run(*words):
        environ = {"ARGYLL_URL": stack.url, "ARGYLL_TOKEN": TOKENS["ann"]}
        return CliRunner().invoke(main, words, env=environ, catch_exceptions=False)

    assert wait.token in run("waits").stdout
    assert run("signal", id, wait.key, "approved=true", "--token", wait.token).exit_code == 0
    assert deactivated(lead, id).status == "completed"


def test_there_is_no_other_way_round_an_assignee(stack, by, lead, id):
    lead.apply(steps=[approval(id, assignee="ann")])
    lead.signal(id, id, {"approved": True})  # before the wait opens
    lead.start(id, id=id)
    [wait] = until(lambda: list(lead.waits(signal=id)))

    assert [status_of(answer, by[name], wait, token=None) for name in ("ann", "ops", "lead")] == [403] * 3
    hook = {"scheme": "token", "secret": f"${{{SECRET}}}"}
    lead.apply(triggers=[{"id": id, "webhook": hook, "script": code("{signal: body}")}])
    signal = {"name": id, "key": id, "values": {"approved": True}}
    for body in (signal, signal | {"token": wait.token}):
        assert "assignee" in refusal(Api(stack.url).post(f"/hooks/{id}?token={SECRET}", body), 422)
    callback = Api(stack.url).post(f"/callbacks/{id}/{id}/{wait.token}/invoke", {"approved": True})
    assert callback.status_code in (400, 403)
    found = {"step_id": id, "action": "stands", "outputs": {"approved": True}}
    assert by["ops"].request("POST", f"/engine/flows/{id}/resolve", found)["resolved"] == 0
    assert list(lead.waits(signal=id)) == [wait]


@pytest.mark.parametrize("desk", ["", " ", None, ["ann"]])
def test_a_wait_whose_inputs_name_nobody_fails(lead, id, desk):
    lead.apply(steps=[waiting(id, assignee="{desk}") | {"attributes": {"desk": {"role": "required"}}}])
    lead.start(id, {"desk": desk}, id=id)
    assert (flow := deactivated(lead, id)).code == "bad_input" and "assignee" in flow.error


@pytest.mark.parametrize(
    ("block", "desk", "problem"),
    [
        ({"assignee": "{secret_desk}"}, {"role": "required", "sensitive": True}, "key or assignee"),
        ({"assignee": "{secret_desk}"}, {"role": "optional"}, "required input"),
        ({"assignee": " "}, {"role": "required"}, "assignee"),
        ({"assignee": "ann", "signal": None, "for": 5}, {"role": "required"}, "needs a signal"),
    ],
)
def test_an_assignee_that_could_not_work_is_refused(lead, id, block, desk, problem):
    with pytest.raises(EngineError, match=problem):
        lead.apply(steps=[waiting(id, **block) | {"attributes": {"secret_desk": desk}}])


def test_an_assigned_wait_is_settled_only_by_who_may_answer_it_and_that_is_logged(by, lead, id):
    lead.apply(steps=[waiting(id, assignee="ann")])
    lead.start(id, id=id)
    assert [status_of(by[name].settle, id, id, "complete") for name in ("ops", "ann")] == [403, 403]
    lead.settle(id, id, "complete", note="Ann said so")
    assert [(each.action, each.actor, each.note) for each in lead.audit(f"flow/{id}")] == [
        ("settle", "lead", "Ann said so")
    ]
    assert actors(lead, id, "work_settled") == ["lead"]


def test_the_log_tells_of_a_cancel_that_it_undid_nothing(lead, id):
    lead.apply(steps=[waiting(id)])
    lead.cancel(lead.start(id, id=id), "sent by hand", undo=False)
    assert [each.note for each in lead.audit(f"flow/{id}")] == ["without an undo: sent by hand"]
