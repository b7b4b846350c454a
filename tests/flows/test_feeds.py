from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.flows.observing import nth_call
from tests.support import problem
from tests.support.definitions import each, script, subflow, total

GIVE = script("give", "{gift: amount}", needs=["amount"], gives=["gift"])


@pytest.fixture
def fund(api):
    return api.unique("fund")


def pledge(service, undo=None):
    return service.step(
        "pledge",
        lambda call: {"gift": call.json["amount"]},
        needs=["amount"],
        gives=["gift"],
        undo=undo or {},
    )


def test_concurrent_flows_add_up_exactly_without_those_rolled_back(api, service, fund):
    thank = service.step("thank", lambda call: {} if call.json["gift"] % 3 else problem(410), needs=["gift"])
    api.register(pledge(service), thank, feeds=[total(fund, "gift")])

    with ThreadPoolExecutor(8) as pool:
        for flow_id in list(pool.map(lambda n: api.start("thank", amount=n), range(30))):
            api.deactivated(flow_id)

    assert api.feed(fund) == sum(n for n in range(30) if n % 3)


def test_plain_work_folds_at_once_and_compensated_work_at_deactivation(api, service, fund):
    thank = service.step("thank", mode="async", needs=["gift"])
    api.register(pledge(service), thank, GIVE, feeds=[total(fund, "gift")])
    flow_id = api.start(["pledge", "give", "thank"], amount=5)
    call = nth_call(service, "/thank")
    assert api.feed(fund) == 5

    call.call_back()
    api.deactivated(flow_id)

    assert api.feed(fund) == 10


def test_work_that_could_not_be_undone_counts(api, service, fund):
    thank = service.step("thank", problem(410), needs=["gift"])
    api.register(pledge(service, undo=problem(409)), thank, feeds=[total(fund, "gift")])
    api.run("thank", amount=5)
    assert api.feed(fund) == 5


@pytest.mark.parametrize(("answer", "value"), [({}, 7), (problem(410), 0)])
def test_compensated_work_in_children_counts_only_if_the_root_stands(api, service, fund, answer, value):
    api.register(
        pledge(service),
        subflow("collect", ["pledge"], attributes={"amounts": each("amount")}, gives=["receipts"]),
        service.step("thank", mode="async", needs=["receipts"]),
        feeds=[total(fund, "gift")],
    )
    flow_id = api.start("thank", amounts=[3, 4])
    call = nth_call(service, "/thank")
    assert api.feed(fund) == 0

    call.call_back(answer)
    api.deactivated(flow_id)

    assert api.feed(fund) == value


def test_a_fanned_out_step_folds_once_with_its_list(api, fund):
    give = script("give", "{gift: n * 2}", attributes={"amounts": each("n")}, gives=["gift"])
    api.register(give, feeds=[total(fund, "gift", "[feed, gift]")])
    api.run("give", amounts=[1, 2])
    assert api.feed(fund) == [0, [{"n": 1, "gift": 2}, {"n": 2, "gift": 4}]]


def test_a_flow_reads_the_value_from_its_start_and_a_child_from_its_own(api, service, fund):
    reading = {"fund": {"role": "feed", "feed": {"id": fund}}}
    api.register(
        GIVE,
        service.step("meet", mode="async", gives=["minutes"]),
        script("report", "{early: fund}", needs=["minutes"], gives=["early"], attributes=reading),
        script("recount", "{late: fund}", gives=["late"], attributes=reading),
        subflow("audit", ["recount"], needs=["minutes"], gives=["late"]),
        feeds=[total(fund, "gift")],
    )
    api.run("give", amount=1)
    flow_id = api.start(["report", "audit"])
    api.run("give", amount=10)
    nth_call(service, "/meet").call_back({"minutes": ""})

    flow = api.deactivated(flow_id)
    assert (flow["feeds"], flow["result"]) == ({fund: 1}, {"early": 1, "late": 11})


def test_a_new_fold_starts_a_version_and_a_running_flow_folds_into_the_old_one(api, service, fund):
    api.register(service.step("give", mode="async", gives=["gift"]), feeds=[total(fund, "gift")])
    flow_id = api.start("give")
    api.put(f"/engine/feeds/{fund}", total(fund, "gift", "feed + 2 * gift"))
    nth_call(service, "/give").call_back({"gift": 5})
    api.deactivated(flow_id)
    assert api.feed(fund) == 0

    api.delete(f"/engine/feeds/{fund}")
    api.register(feeds=[total(fund, "gift", name="Roof fund")])

    assert api.feed(fund) == 5


def test_a_failed_fold_is_on_record_and_an_unchanged_value_is_not(api, fund):
    api.register(GIVE, feeds=[total(fund, "gift")])
    flows = [api.run("give", amount=given) for given in (2, 0.0, "a cake")]

    assert [flow["status"] for flow in flows] == ["completed"] * 3
    folded, failed = api.read(f"/engine/feeds/{fund}/events")["events"]
    assert folded["data"]["value"] == api.feed(fund) == 2
    assert failed["data"]["outputs"] == {"gift": "a cake"}
    assert [event["data"]["error"] for event in api.events(flows[2]["id"], "feed_fold_failed")] == [
        failed["data"]["error"]
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("while true do end", "time limit"), ('return string.rep("x", 11 * 2^20)', "larger than the limit")],
    ids=["runs away", "returns too much"],
)
def test_a_fold_past_its_limits_harms_neither_the_feed_nor_the_flow(api, fund, text, cause):
    api.register(GIVE, feeds=[total(fund, "gift") | {"fold": {"language": "lua", "script": text}}])
    flow = api.run("give", amount=5)

    [failed] = api.events(flow["id"], "feed_fold_failed")
    assert (flow["status"], api.feed(fund)) == ("completed", 0)
    assert cause in failed["data"]["error"]
