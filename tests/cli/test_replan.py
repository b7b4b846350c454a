"""Replanning from the command line."""

import json

from tests.support import until


def test_apply_tells_of_outdated_flows_and_replan_moves_one(argyll, api, service, tmp_path):
    ask, ship = api.unique("ask"), api.unique("ship")
    waiting = {"id": ask, "type": "wait", "wait": {"signal": ask}, "attributes": {"go": {"role": "output"}}}
    api.register(waiting, service.step(ship, needs=["go"]))
    flow = api.start(ship, {"tags": [ship]})
    (file := tmp_path / "ship.json").write_text(json.dumps(service.step(ship, needs=["go", "carrier"])))

    assert f"is in 1 active Flow: argyll flows --outdated-step {ship}" in argyll("apply", str(file)).stdout
    for options in (["--outdated-step", ship], ["--outdated", "--tag", ship]):
        assert [each["id"] for each in json.loads(argyll("flows", "--json", *options).stdout)] == [flow]
    assert "needs 'carrier'" in argyll("replan", flow).stderr
    assert argyll("replan", flow, "carrier=post", "--dry-run").stdout.split()[:2] == ["changed", ship]
    assert json.loads(argyll("replan", flow, "carrier=post", "--json").stdout)["changed"] == [ship]

    api.post("/engine/signals", {"name": ask, "key": flow, "values": {"go": True}})
    assert until(lambda: service.calls(f"/{ship}"))[0].json == {"carrier": "post", "go": True}
