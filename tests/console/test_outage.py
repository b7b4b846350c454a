"""What someone on call sees of an outage, and what the command says of it."""

import json
import re
import threading
from base64 import b64encode

import pytest
from click.testing import CliRunner
from playwright.sync_api import expect

from argyll.cli import main
from tests.support import Stack, problem, until
from tests.support.definitions import NO_RETRY, code, script

TOKENS = "admin:administer,operator:operate,reader:read"
HOUR = 3_600_000
KEEPS_TRYING = {"max_retries": -1, "init_backoff": 400, "backoff_type": "fixed"}
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def stack():
    """The overview counts every Flow, and its first test needs there to be none."""
    settings = {
        "ARGYLL_AUTH": None,
        "ARGYLL_ENCRYPTION_KEYS": b64encode(bytes(32)).decode(),
        "ARGYLL_API_TOKENS": TOKENS,
        "ARGYLL_SECRET_HOOK": "a-shared-secret-of-theirs",
    }
    with Stack("web", "worker", **settings) as own:
        yield own


@pytest.fixture
def api(stack):
    return stack.api


def sign_in(console, token, address=""):
    console.open(address)
    console.field("Token").fill(token)
    console.button("Sign in").click()
    console.button("Sign out").wait_for()
    console.forgive("status of 401")


def command(stack, *words):
    environ = {"ARGYLL_URL": stack.url, "ARGYLL_TOKEN": "read", "no_proxy": "*"}
    return CliRunner().invoke(main, words, env=environ, catch_exceptions=False).output


def test_an_outage_from_before_the_first_flow_to_the_last_retry(console, api, service, stack):
    is_mended = threading.Event()

    def unless_mended(*trouble):
        return lambda call: {} if is_mended.is_set() else problem(*trouble)

    sign_in(console, "operate")
    expect(console.region("What to do next")).to_contain_text("argyll work")
    card = {"card": {"role": "required", "sensitive": True}}
    api.register(
        service.step(
            "charge", unless_mended(503, f"{MARKUP} 4111-1111"), attributes=card, work_config=KEEPS_TRYING
        ),
        service.step("hold", {"held": 1}, gives=["held"], undo=unless_mended(502), work_config=KEEPS_TRYING),
        service.step("ship", problem(422, "no such street"), needs=["held"]),
    )
    expect(console.region("What to do next")).to_contain_text("3 Steps")

    charges = [api.start("charge", {"warn_after": warn}, card="4111-1111") for warn in (1, HOUR, HOUR)]
    refund = api.start("ship")
    retried, stuck = console.region("Being retried"), console.region("Stuck rollbacks")
    expect(retried).to_contain_text(
        re.compile(rf"chargeHTTP 503.*{re.escape(MARKUP)} \[sensitive\]3 items, the oldest for \d")
    )
    expect(stuck).to_contain_text(re.compile(f"1 Flow is rolling back.*{refund[:20]}.*holdHTTP 502.*1 item"))
    expect(console.region("Failures not retried")).to_contain_text("no such street")
    expect(console.region("Overdue")).to_contain_text(charges[0])
    expect(console.region("What to do next")).to_have_count(0)
    told = command(stack, "overview")
    assert re.search(
        r"1 overdue.*1 rolling back.*charge +invoke +3 .*hold +compensate +1 .*ship +refused", told, re.S
    )
    assert "4111" not in told + command(stack, "overview", "--json")

    for figure, flow_id in [
        (console.link("1 Overdue"), charges[0]),
        (console.link("1 Flow is rolling back"), refund),
    ]:
        figure.click()
        expect(console.main.get_by_role("search")).to_be_visible()
        expect(console.main.locator("tbody td:first-child")).to_have_text([flow_id])
        console.page.go_back()

    retried.get_by_role("button", name="Pause…").click()
    console.dialog.get_by_role("button", name="Pause").click()
    expect(console.region("Unhealthy, paused or queued")).to_contain_text("3 items wait for it to be resumed")
    is_mended.set()
    retried.get_by_role("button", name="Resume").click()
    expect(retried.or_(stuck).or_(console.region("Overdue"))).to_have_count(0)
    assert [api.outcome(each)["status"] for each in charges] == ["completed"] * 3


def test_failures_go_by_when_they_happened_and_by_step_code_and_status(console, api, service, stack):
    api.register(
        {"id": "approve", "type": "wait", "wait": {"signal": "go"}},
        service.step("pay", lambda call: problem(*call.json["say"]), needs=["say"], work_config=NO_RETRY),
        {
            "id": "outer",
            "type": "flow",
            "flow": {"goals": ["pay"]},
            "attributes": {"say": {"role": "required"}},
        },
        service.step("book", {"seat": 1}, gives=["seat"], undo=problem(409, "gone"), work_config=NO_RETRY),
        script("print", "1 / 0", needs=["seat"]),
    )
    old, cancelled = api.start("approve", {"id": "old"}), api.start("approve")
    with stack.connect() as database:
        database.execute("UPDATE flow_state SET created_at = created_at - %s WHERE id = 'old'", [72 * HOUR])
    until(lambda: api.read("/engine/waits")["count"] == 2)
    api.post("/engine/signals", {"name": "go", "key": old, "fail": "too dear"})
    api.post(f"/engine/flows/{cancelled}/cancel")
    declined = [api.run(goal, say=[402, f"card {goal} declined"])["id"] for goal in ("pay", "outer")]
    missing, down = (api.run("pay", say=[status])["id"] for status in (404, 500))
    api.run("print")

    sign_in(console, "read", "overview?last=hour")
    failures = console.region("Failures not retried")
    groups = {
        "payrefused HTTP 402": declined[::-1],
        "payrefused HTTP 404": [missing],
        "paygave_up HTTP 500": [down],
        "approverefused": [old],
    }
    for cause, flow_ids in groups.items():
        failures.get_by_role("row").filter(has_text=cause).get_by_role("link", name="Flow").click()
        expect(console.main.get_by_role("search")).to_be_visible()
        expect(console.main.locator("tbody td:first-child")).to_have_text(flow_ids)
        console.page.go_back()
    expect(failures).to_contain_text("card outer declined")
    expect(failures).not_to_contain_text("cancelled")
    expect(console.region("Needs attention")).to_contain_text(re.compile("Not undone book.*gone"))
    listed = json.loads(command(stack, "flows", "--http-status", "402", "--failed-since", "1h", "--json"))
    assert [each["id"] for each in listed] == declined[::-1]


def test_a_trigger_shows_what_failed_and_what_was_refused_and_an_operator_replays(console, api):
    def define(text):
        webhook = {"scheme": "token", "secret": "${ARGYLL_SECRET_HOOK}"}
        api.register(script("note"), triggers=[{"id": "paid", "webhook": webhook, "script": code(text)}])

    define("1 / 0")
    for number, secret in enumerate(["a-shared-secret-of-theirs"] * 3 + ["wrong"] * 2):
        api.post("/hooks/paid", {"n": number}, headers={"Authorization": f"Bearer {secret}"})

    sign_in(console, "read")
    expect(console.region("Triggers and schedules")).to_contain_text("3 failures")
    console.link("Trigger paid").click()
    failed = console.region("Failed")
    expect(failed.locator("tbody time")).to_have_count(3)
    expect(console.region("Refused")).to_contain_text(
        re.compile(r"Deliveries2The last.*\d\d:\d\d:\d\d.*Because")
    )
    expect(failed.get_by_role("button")).to_have_count(0)

    console.button("Sign out").click()
    sign_in(console, "operate", "triggers")
    expect(console.row("paid")).to_contain_text(re.compile("3 failures.*2 deliveries"))
    console.link("paid").click()
    define('{start: {goals: ["note"], tags: ["replayed"], inputs: {n: 1 / (body.n - 2)}}}')
    for control, outcome, left in [
        ("Replay…", "1 replayed, 0 failed", 2),
        ("Replay all…", "1 replayed, 1 failed", 1),
    ]:
        console.button(control).first.click()
        console.button("Replay").click()
        expect(console.dialog).to_contain_text(outcome)
        console.button("Close").click()
        expect(failed.locator("tbody tr")).to_have_count(left)
    assert api.read("/engine/flows", tags="replayed")["count"] == 2


def test_a_schedule_shows_that_it_is_behind_and_its_missed_ticks_are_backfilled(console, api, stack):
    yearly = {"id": "report", "cron": "0 0 1 1 *", "tick_input": "at", "flow": {"goals": ["sum"]}}
    api.register(script("sum", needs=["at"]), schedules=[yearly])
    stack.kill("worker")
    with stack.connect() as database:
        database.execute("UPDATE schedule_tick SET last_tick = last_tick - %s", [3 * 366 * 24 * HOUR])
    sign_in(console, "operate", "schedules")
    expect(console.row("report")).to_contain_text(re.compile("Behind.*has yet to run"))
    assert "behind since" in command(stack, "schedules")

    api.register(schedules=[yearly | {"paused": True}])  # which leaves out the ticks that were due
    ticks = api.read("/engine/schedules/report")["missed"]["count"]
    expect(console.row("report")).to_contain_text(f"Missed {ticks} ticks")
    console.open("overview")
    console.region("Triggers and schedules").get_by_role("button", name="Backfill…").click()
    expect(console.dialog).to_contain_text(f"{ticks} ticks, from report-")
    since = console.field("Ticks from").input_value()
    console.field("Ticks from").fill("last year")
    console.button("Count the ticks").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("since")
    console.field("Ticks from").fill(f" {since} ")
    console.button("Count the ticks").click()
    expect(console.button("Backfill")).to_be_visible()
    assert api.read("/engine/flows", tags="schedule:report")["count"] == 0
    console.button("Backfill").click()
    console.dialog.get_by_role("link", name="See its Flows").click()
    expect(console.row("0101T0000Z")).to_have_count(ticks)
    assert "missed" not in api.read("/engine/schedules/report")
    console.forgive("status of 400")
