import json
import shlex
from pathlib import Path

from tests.support import Reply, until
from tests.support.connections import connect
from tests.support.definitions import NO_RETRY


def test_a_paused_connection_is_exported_as_it_was_defined(argyll, api, service):
    connection = connect(api, service, service.step("order"), max_concurrency=2)
    argyll("pause", "--connection", connection["id"])
    assert json.loads(argyll("export", "--json").stdout)["connections"] == [connection]
    assert argyll("apply", "-", input=argyll("export").stdout).stdout.endswith("0 updated, 2 unchanged.\n")


def test_a_mistake_in_a_connection_is_told_with_its_place(argyll):
    Path("shop.yaml").write_text("id: shop\nbase_url: https://shop.test\nrate:\n  limit: 0\n  per: 1000\n")
    assert "shop.yaml:4:3: connection 'shop': rate.limit: " in argyll("apply", "shop.yaml").stderr


def test_the_command_that_show_gives_resumes_the_connection(argyll, api, service):
    argyll("pause", "--connection", connect(api, service, service.step("order"))["id"])

    def advice():
        flow_id = api.start("order")
        until(lambda: api.events(flow_id, "dispatch_deferred", "flow_completed"))
        command = argyll("show", flow_id).stdout.partition("To let it go on: argyll ")[2]
        return command and (flow_id, command)

    flow_id, command = until(advice)
    assert argyll(*shlex.split(command)).exit_code == 0
    assert api.deactivated(flow_id)["status"] == "completed"


def test_the_list_tells_of_a_retry_after(argyll, api, service):
    connect(
        api, service, service.step("order", Reply(429, None, {"Retry-After": "600"}), work_config=NO_RETRY)
    )
    api.run("order")
    until(lambda: "held by a 429 until" in argyll("connections").stdout)
