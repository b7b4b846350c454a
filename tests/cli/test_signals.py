import json
import shlex

import pytest

from tests.support import until
from tests.support.definitions import code, required, script, subflow


@pytest.fixture
def name(api):
    """Of the signal that the Step `gate` waits for."""
    attributes = {
        "order": {"role": "required"},
        "approved": {"role": "output", "type": "boolean"},
        "code": {"role": "output", "type": "string", "output": {"mapping": {"name": "pin"}}},
    }
    wait = {"signal": api.unique("go"), "key": "{order}"}
    api.register({"id": "gate", "type": "wait", "wait": wait, "attributes": attributes})
    yield wait["signal"]
    for each in api.read("/engine/waits", signal=wait["signal"])["waits"]:
        api.post(f"/engine/flows/{each['flow_id']}/cancel")


def waiting(api, name, order):
    flow_id = api.start("gate", order=order)
    until(lambda: flow_id in [each["flow_id"] for each in api.read("/engine/waits", signal=name)["waits"]])
    return flow_id


@pytest.mark.parametrize("order", [17, "it's $(a b)", "-x"])
def test_the_command_that_show_gives_sends_the_signal(argyll, api, name, order):
    flow_id = waiting(api, name, order)
    *_, advice, command = argyll("show", flow_id).stdout.splitlines()
    assert advice == "gate waits for a signal. To send it, add approved=VALUE pin=VALUE to:"
    sent = argyll(*shlex.split(command)[1:], "approved=true", "pin=1234")
    assert sent.exit_code == 0
    assert api.deactivated(flow_id)["result"] == {"approved": True, "code": "1234"}


def test_a_loops_signal_is_given_its_inputs_as_the_types_that_they_have(argyll, api):
    repeat = {"until": code("paid"), "max": 2, "delays": [600_000], "signal": api.unique("new-card")}
    attributes = {
        "card": {"role": "required", "type": "string"},
        "fee": required(**{"from": ["price"]}),
        "paid": {"role": "output"},
    }
    api.register(
        script("price", "{fee: 9}", gives=["fee"]),
        script("pay", '{paid: card == "4242"}', needs=["card", "fee"], gives=["paid"]),
        {"id": "dun", "type": "flow", "flow": {"goals": ["pay"], "repeat": repeat}, "attributes": attributes},
    )
    flow_id = api.start("dun", card="4000")
    until(lambda: api.read("/engine/waits", signal=repeat["signal"])["waits"])
    *_, advice, command = argyll("show", flow_id).stdout.splitlines()
    assert advice == "dun waits for a signal. To send it, you may add card=VALUE to:"
    assert argyll(*shlex.split(command)[1:], "card=4242").exit_code == 0
    assert api.deactivated(flow_id)["result"] == {"paid": True}


def test_show_gives_the_command_for_a_wait_in_a_grandchild(argyll, api, name):
    api.register(subflow("inner", ["gate"], needs=["order"]), subflow("outer", ["inner"], needs=["order"]))
    flow_id = api.start("outer", order=7)
    [wait] = until(lambda: api.read("/engine/waits", signal=name)["waits"])
    _, *command = argyll("show", flow_id).stdout.splitlines()[-1].split()
    assert command == ["signal", name, "7", "--token", wait["token"]]
    assert [argyll(*command).exit_code for _ in range(2)] == [0, 1]


def test_a_key_that_a_terminal_would_obey_gets_no_command(argyll, api, name):
    shown = argyll("show", waiting(api, name, "a\x1b[2J")).stdout
    assert "can't be typed" in shown and "\x1b" not in shown + argyll("waits").stdout


def test_a_signal_that_comes_first_is_kept_and_may_be_repeated(argyll, api, name):
    command = ("signal", name, 5, "--fail", "no stock", "--id", name, "--ttl", 60_000)
    assert f"Signal {name} is kept until" in argyll(*command).stdout
    flow = api.run("gate", order=5)
    assert "no stock" in flow["error"]
    assert argyll(*command).stdout == f"Signal {name} went to gate in Flow {flow['id']}.\n"
    assert json.loads(argyll(*command, "--json").stdout) == {"signal_id": name}


def test_a_value_of_the_wrong_type_is_refused(argyll, api, name):
    waiting(api, name, 5)
    refused = argyll("signal", name, 5, "approved=yes")
    assert refused.exit_code == 1 and "'approved' must be of type boolean" in refused.stderr


def test_waits_are_listed_oldest_first(argyll, api, name):
    assert argyll("waits", "--signal", name).stdout == "Nothing waits for such a signal.\n"
    first, second = (waiting(api, name, order) for order in (1, 2))
    _, row, more = argyll("waits", "--signal", name, "--limit", 1).stdout.splitlines()
    assert (row.split()[:4], more) == ([first, "gate", name, "1"], "There are more: raise --limit.")
    listed = json.loads(argyll("waits", "--signal", name, "--key", 2, "--json").stdout)
    assert [(each["flow_id"], each["inputs"]) for each in listed] == [(second, {"order": 2})]


@pytest.mark.parametrize("words", [[], ["aproved=true"]])
def test_a_misspelt_answer_to_a_gate_is_not_sent(argyll, api, words):
    name, attributes = api.unique("review"), {"approved": {"role": "output", "type": "boolean"}}
    wait, require = {"signal": name, "key": "k"}, {"language": "argyll", "script": "approved == true"}
    api.register({"id": "gate", "type": "wait", "wait": wait, "attributes": attributes, "require": require})
    flow_id = api.start("gate")
    until(lambda: api.read("/engine/waits", signal=name)["waits"])

    refused = argyll("signal", name, "k", *words)
    assert refused.exit_code == 2 and "needs approved=VALUE. Nothing was sent." in refused.stderr
    assert argyll("signal", name, "k", "approved=true").exit_code == 0
    assert api.deactivated(flow_id)["status"] == "completed"
