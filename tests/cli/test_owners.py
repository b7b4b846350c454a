import json
from pathlib import Path

from tests.support.definitions import script


def save(*steps):
    Path("steps.json").write_text(json.dumps({"steps": steps}))


def test_a_dry_run_shows_the_fields_that_change_and_what_would_be_pruned(argyll):
    save(script("a"), script("b"))
    argyll("apply", ".", "--owner", "shop")
    save(script("a", "{n: 2}", tags=["new"]))
    assert "--owner" in argyll("apply", ".", "--prune").stderr
    assert "--take-over" in argyll("apply", ".", "--owner", "billing").stderr

    assert argyll("apply", ".", "--owner", "shop", "--prune", "--dry-run").stdout.splitlines()[:2] == [
        "updated    step/a  script.script, tags",
        "deleted    step/b",
    ]
    assert argyll("apply", ".", "--owner", "billing", "--take-over").exit_code == 0


def test_delete_takes_definitions_in_any_order_and_audit_tells_of_it(argyll, api):
    schedule = {"id": "yearly", "cron": "@yearly", "flow": {"goals": ["doomed"]}}
    api.register(script("doomed"), schedules=[schedule])
    assert argyll("delete", "doomed").exit_code == 2
    assert "yearly" in argyll("delete", "step/doomed").stderr

    deleted = argyll("delete", "step/doomed", "schedule/yearly")
    assert deleted.stdout == "deleted    step/doomed\ndeleted    schedule/yearly\n"
    assert "not registered" in argyll("delete", "step/doomed").stderr
    entries = json.loads(argyll("audit", "step/doomed", "--since", "1h", "--json").stdout)
    assert [(each["action"], each["actor"]) for each in entries] == [
        ("delete", "anonymous"),
        ("create", "anonymous"),
    ]
    assert "schedule/yearly" in argyll("audit", "--action", "delete").stdout
