"""What a person does takes effect once, and on what they were shown."""

from playwright.sync_api import expect

from tests.support import problem, until
from tests.support.definitions import code, script


def test_an_answer_shows_what_is_asked_and_never_goes_to_the_next_wait_with_its_key(console, api):
    signal, markup = api.unique("approval"), "<b>teapot</b>"
    inputs = {name: {"role": "required"} for name in ("item", "amount")}
    approve = {
        "id": "approve",
        "name": "Approve the order",
        "description": "Orders above 500 need a manager.",
        "type": "wait",
        "wait": {"signal": signal, "key": "k"},
        "require": code("approved == true"),
        "attributes": inputs | {"approved": {"role": "output", "type": "boolean"}},
    }
    api.register(approve)
    first = api.start("approve", item=markup, amount=900)
    console.open(f"waits?signal={signal}")
    console.button("Answer…").click()
    expect(console.region("What is asked")).to_contain_text(markup)
    for said in ("Answer Approve the order", "need a manager", "amount900", "approved == true"):
        expect(console.dialog).to_contain_text(said)
    assert [url for url in console.requests if first in url] == []  # an approver may not read the Flow
    console.button("Send").click()
    expect(console.field("approved")).to_have_accessible_description("This is required.")

    api.post(f"/engine/flows/{first}/cancel")
    second = api.start("approve", item="yacht", amount=900_000)
    until(lambda: [each["flow_id"] for each in api.read("/engine/waits", signal=signal)["waits"]] == [second])
    console.field("approved").select_option("true")
    console.button("Send").click()
    expect(console.dialog.get_by_role("alert")).to_contain_text("your answer was not sent")
    assert api.post(f"/engine/flows/{second}/cancel").ok
    assert api.deactivated(second)["code"] == "cancelled"
    console.forgive("status of 409")


def stop_timers(console):
    """The pause after a press then lasts, so a second press falls within it however slow the machine is."""
    console.page.evaluate(
        """() => {
            const real = setTimeout;
            addEventListener("click", () => (window.setTimeout = () => 0), { capture: true });
            addEventListener("click", () => (window.setTimeout = real));
        }"""
    )


def test_a_second_press_does_nothing_to_the_control_that_has_taken_the_place_of_the_first(
    console, api, service
):
    api.register(service.step("pay", problem(422)))
    console.open(f"flows/{(old := api.run('pay')['id'])}")
    box = console.button("Retry").bounding_box()
    spot = (box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    stop_timers(console)
    console.page.mouse.click(*spot)
    new = api.deactivated(until(lambda: api.state(old).get("retried_by")))["id"]
    expect(console.main.get_by_role("heading", level=1)).to_have_text(new)
    expect(console.button("Retry")).to_be_visible()
    console.page.evaluate("addEventListener('click', (event) => (window.hit = event.target.tagName))")
    console.page.mouse.click(*spot)
    assert console.page.evaluate("hit") == "BODY"
    assert len(service.calls()) == 2


def test_enter_pressed_twice_does_not_agree_to_the_question_that_it_has_raised(console, api):
    api.register({"id": "nap", "type": "wait", "wait": {"for": 600_000}})
    console.open(f"flows/{(flow_id := api.start('nap'))}")
    console.button("Cancel Flow…").focus()
    stop_timers(console)
    console.page.keyboard.press("Enter")
    console.page.keyboard.press("Enter")
    console.page.keyboard.type("ordered twice")
    console.page.keyboard.press("Enter")
    assert api.deactivated(flow_id)["error"] == "cancelled: ordered twice"


def test_a_start_whose_answer_was_lost_makes_one_flow_even_after_back(console, api):
    api.register(script("order", needs=["sku"]))
    tag = api.unique("lost")

    def start_and_lose_the_answer():
        console.visit("start?goal=order")
        console.fill(sku="teapot", Tags=tag)
        console.lose_next_answer("**/engine/flows")
        console.button("Start").click()
        expect(console.main.get_by_role("alert")).to_contain_text("did not answer")

    def started():
        return api.post("/engine/flows/query", {"tags": [tag]}).json()["count"]

    start_and_lose_the_answer()
    console.visit("flows")
    console.page.go_back()
    console.button("Start").click()
    expect(console.region("Summary")).to_contain_text("Completed")
    assert started() == 1

    start_and_lose_the_answer()
    console.fill(sku="kettle")
    console.button("Start").click()
    expect(console.main.get_by_role("alert")).to_contain_text("went through with other values")
    assert started() == 2
    console.button("Start").click()
    expect(console.region("Started with")).to_contain_text("kettle")
    assert started() == 3
    console.forgive("net::ERR_FAILED|status of 409")
