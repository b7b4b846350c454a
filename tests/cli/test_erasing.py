import json

from tests.support import until


def test_show_masks_unless_asked_to_reveal(argyll, api, service):
    vault = service.step(
        "vault", {"card": "5105-1051"}, attributes={"card": {"role": "output", "sensitive": True}}
    )
    api.register(vault)
    flow_id = api.run("vault")["id"]
    assert "[sensitive]" in (shown := argyll("show", flow_id).stdout) and "5105-1051" not in shown
    assert "5105-1051" in argyll("show", flow_id, "--reveal").stdout
    assert "revealed" in argyll("events", flow_id).stdout


def test_erasing_one_flow_asks_first(argyll, api, service):
    api.register(service.step("ship"))
    flow_id = api.run("ship")["id"]
    for answer in ("n\n", ""):
        assert "nothing has changed" in argyll("erase", flow_id, input=answer).stderr
    assert argyll("erase", flow_id, input="y\n").stdout.endswith("Erased.\n")
    assert "no flow has the id" in argyll("erase", flow_id, "--yes").stderr


def test_erasing_by_filters_names_the_flows_that_stay(argyll, api, service):
    api.register(service.step("ship"), service.step("slow", mode="async"))
    tagged = {"tags": [tag := api.unique("customer")]}
    ended, other, active = api.run("ship", tagged)["id"], api.run("ship")["id"], api.start("slow", tagged)
    assert argyll("erase", "--yes").exit_code == 2
    assert "Erase 2 Flows for good?" in argyll("erase", "--tag", tag, input="n\n").stderr
    erased = argyll("erase", "--tag", tag, "--yes", "--json")
    report = json.loads(erased.stdout)
    assert erased.exit_code != 0 and report["done"] == [{"flow_id": ended}]
    assert [each["flow_id"] for each in report["refused"]] == [active]
    assert api.state(other)["status"] == "completed"
    until(lambda: service.calls("/slow"))[0].call_back({})
