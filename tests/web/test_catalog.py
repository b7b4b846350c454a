import json
import re
from pathlib import Path

import pytest

from tests.web.clients import refusal, script_step

PAGE = Path(__file__).parents[2] / "docs/reference/definitions.md"
FOLD = {"language": "argyll", "script": "feed + result"}
EXAMPLES = {
    "step": script_step("new"),
    "space": {"id": "new", "qbe": [["t"]]},
    "feed": {"id": "new", "value": "0", "attributes": ["result"], "fold": FOLD},
    "schedule": {"id": "new", "cron": "0 0 1 1 *", "flow": {"goals": ["base"]}},
}


@pytest.mark.parametrize("kind", EXAMPLES)
def test_a_definition_is_registered_read_replaced_and_deleted(admin, kind):
    admin.register(script_step("base"))
    first = admin.read("/engine/catalog/events")["count"]
    many, one, sent = f"/engine/{kind}s", f"/engine/{kind}s/new", EXAMPLES[kind]
    changed = sent | ({"paused": True} if kind == "schedule" else {"name": "Changed"})
    assert refusal(admin.put(one, sent), 404)
    created = admin.post(many, sent)
    assert (created.status_code, created.json()[kind]["id"]) == (201, "new")
    assert admin.post(many, admin.read(one)).status_code == 201
    assert refusal(admin.post(many, changed), 409)
    assert "id" in refusal(admin.put(one, changed | {"id": "other"}), 400)
    assert admin.read(many)[f"{kind}s"][-1] != (replaced := admin.put(one, changed).json()[kind])
    assert admin.read(many)[f"{kind}s"][-1] == replaced
    assert admin.delete(one).ok and refusal(admin.get(one), 404) and refusal(admin.delete(one), 404)
    events = admin.read("/engine/catalog/events", **{"from": first})["events"]
    assert [each["type"] for each in events] == [
        f"{kind}_{end}" for end in ("registered", "updated", "unregistered")
    ]


def test_the_catalog_shows_wiring_spaces_values_and_next_runs(admin):
    steps = script_step("base", tags=["t"]), script_step("after", needs=["result"], gives=())
    admin.register(*steps, **{f"{kind}s": [EXAMPLES[kind]] for kind in ("space", "feed", "schedule")})
    catalog = admin.read("/engine/catalog")
    assert catalog == admin.read("/engine") == admin.read("/engine/")
    assert catalog["attributes"] == {"result": {"providers": ["base"], "consumers": ["after"]}}
    assert [step["id"] for step in admin.read("/engine/step")["steps"]] == ["after", "base"]
    assert admin.read("/engine/spaces/new/steps") == {"steps": [catalog["steps"]["base"]], "count": 1}
    assert admin.post("/engine/spaces/preview", {"qbe": [["t"]]}).json()["step_ids"] == ["base"]
    assert admin.feed("new") == 0
    assert admin.read("/engine/schedules/new")["next_run"].endswith("-01-01T00:00:00.000Z")


def test_a_schedule_shows_its_values_in_init_and_what_is_sent_back_loses_no_edit(admin):
    flow = {"goals": ["base"], "inputs": {"zip": "02134"}, "init": {"several": [1, 2]}}
    admin.register(script_step("base"), schedules=[EXAMPLES["schedule"] | {"flow": flow}])
    shown = admin.read(path := "/engine/schedules/new")
    assert shown["flow"]["init"] == {"several": [1, 2], "zip": ["02134"]} and "inputs" not in shown["flow"]
    assert admin.post("/engine/flows", shown["flow"]).status_code == 201

    edited = shown | {"flow": shown["flow"] | {"inputs": {"zip": "10001"}}}
    assert "inputs.zip: is also in init" in refusal(admin.put(path, edited), 400)
    shown["flow"]["init"] = {"zip": ["10001"]}
    assert admin.put(path, shown).json()["schedule"]["flow"]["init"] == {"zip": ["10001"]}


def test_a_dry_run_reports_and_stores_nothing(admin):
    for query in ("dry_run=true", "dry_run"):
        answer = admin.post(f"/engine/apply?{query}", {"steps": [script_step("a")]}).json()
        assert answer == {"created": ["step/a"], "updated": [], "unchanged": []}
    assert admin.read("/engine/steps")["count"] == 0


def test_the_examples_in_the_reference_register_and_fit_together(admin):
    examples = re.findall(r"```json(.*)\n((?:.*\n)+?)```", PAGE.read_text())
    assert {kind.strip() for kind, _ in examples} == set(EXAMPLES)
    for kind, text in examples:
        response = admin.post(f"/engine/{kind.strip()}s", json.loads(text))
        assert response.status_code == 201, response.text
    plan = admin.post("/engine/plan", {"goals": ["charge-all"]}).json()
    assert plan["required"] == ["accounts", "quantity"]
    assert plan["children"]["charge-all"]["feeds"]["revenue"]["sources"] == ["charge"]
