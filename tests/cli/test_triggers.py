import json

from tests.support import until


def test_failures_are_listed_and_replayed(argyll, api, service):
    id, page = api.unique("tell"), api.unique("page")
    script = {"language": "argyll", "script": f'{{start: {{goals: ["{page}"]}}}}'}
    events = {"types": ["flow_completed"], "tags": [id]}
    api.register(service.step("ship"), triggers=[{"id": id, "events": events, "script": script}])
    flows = {api.run("ship", {"tags": [id]})["id"] for _ in range(2)}
    until(lambda: api.read(f"/engine/triggers/{id}").get("failures") == 2)

    [row] = [line.split() for line in argyll("triggers").stdout.splitlines() if line.startswith(id)]
    assert row[1:3] == ["flow_completed", "2"]
    listed = json.loads(argyll("failures", id, "--json").stdout)
    assert {each["flow_id"] for each in listed} == flows
    assert "There are more" in argyll("failures", id, "--limit", 1).stdout
    again = argyll("replay", id)
    assert again.exit_code == 1 and "2 failed again" in again.stderr
    assert "failures" not in argyll("export").stdout

    api.register(service.step(page))
    assert argyll("replay", id, listed[0]["id"], "other").stdout == "Replayed 1. 1 not among its failures.\n"
    assert json.loads(argyll("replay", id, "--json").stdout) == {"replayed": 1, "failed": 0}
    until(lambda: len(service.calls(f"/{page}")) == 2)
    assert argyll("failures", id).stdout == f"{id} has no failures.\n"
