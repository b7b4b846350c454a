"""The definitions and Flows of a second dump of format 1: those that 0.1 left unlisted or unlinked."""

from tests.support import problem, until
from tests.support.definitions import required, script, subflow
from tests.upgrade.format_1 import AN_HOUR, SHOP, step


def _wide():
    wide = step("wide", ["n"], ["m"], undo={})
    wide["attributes"]["n"] |= required(for_each=True)
    return wide


DEFINITIONS = {
    "steps": [
        step("charge", [], ["amount"], undo={}),
        subflow("outer", ["charge"]),
        step("cash"),
        step("pack", [], ["box"], AN_HOUR),
        _wide(),
        step("hold", [], ["seat"], undo={}),
        step("book", ["seat"]),
        script("report"),
    ]
}
SETTINGS = {}
READ = []
SCHEDULE = {"id": "yearly", "cron": "0 0 1 7 *", "flow": {"goals": ["report"]}}


def run_flows(api, service):
    """Returns the ids of the root Flows, oldest first."""
    service.route(SHOP, {})
    service.route(f"{SHOP}/charge", problem(502))
    service.route(f"{SHOP}/wide", lambda call: problem(504) if call.json["n"] == 0 else {"m": 1})
    service.route(f"{SHOP}/hold", {"seat": "9A"})
    service.route(f"{SHOP}/undo/hold", problem(422))
    api.register(*DEFINITIONS["steps"])

    api.run("charge", {"id": "in-doubt"})
    api.run("outer", {"id": "child-in-doubt"})
    api.run("wide", {"id": "wide"}, n=list(range(40)))  # too large for its records to stay in its row
    fallback = {"id": "fell-back", "goals": {"steps": ["charge"], "else": {"steps": ["cash"]}}}
    api.post("/engine/flows", fallback).raise_for_status()
    api.deactivated("fell-back")

    api.start("pack", {"id": "cancelled"})
    packing = until(lambda: service.calls(f"{SHOP}/pack"))[0]
    api.post("/engine/flows/cancelled/cancel", {"reason": "not wanted"}).raise_for_status()
    packing.call_back({"box": 1})
    api.deactivated("cancelled")

    service.route(f"{SHOP}/book", problem(422, "cancelled: by the airline"))
    api.run("book", {"id": "tree"})
    for earlier, id, answer in [
        ("tree", "tree-a", problem(422)),
        ("tree-a", "tree-a-won", {}),
        ("tree", "tree-b", problem(422)),
    ]:
        service.route(f"{SHOP}/book", answer)
        api.post(f"/engine/flows/{earlier}/retry", {"id": id}).raise_for_status()
        api.deactivated(id)
    return [flow["id"] for flow in reversed(api.read("/engine/flows")["flows"])]
