import re
import subprocess
import sys
from pathlib import Path

import schemathesis

from tests.support import Stack, clean_environ, problem, until
from tests.web.clients import every_route, script_step

REFERENCE = Path(__file__).parents[2] / "docs/reference"
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def documented(document):
    return {(method.upper(), path) for path, operations in document["paths"].items() for method in operations}


def test_every_route_of_the_api_is_in_the_document_and_in_the_reference(admin):
    document = admin.read("/openapi.json")
    routes = {(method, re.sub(r"<(\w+)>", r"{\1}", path)) for method, path in every_route()}
    api_routes = {(method, path) for method, path in routes if not re.match(r"/$|/console", path)}
    assert api_routes <= documented(document)
    schemathesis.openapi.from_dict(document).validate()
    page = "".join(file.read_text() for file in REFERENCE.glob("*.md"))
    for _, path in api_routes:
        assert path in page or re.sub("spaces|feeds|schedules|triggers|connections", "steps", path) in page


def test_the_answers_of_a_busy_engine_match_the_document(api, service):
    id = api.unique("it")
    api.register(
        script_step("count", tags=["t"]),
        service.step("hold", {"held": 1}, needs=["result"], gives=["held"], undo={}),
        service.step("ship", problem(503), needs=["held"], work_config={"init_backoff": 60_000}),
        service.step("pay", mode="async"),
        {"id": "child", "type": "flow", "flow": {"goals": ["pay"]}},
        script_step(id, needs=["held", "given"], gives=()),
        spaces=[{"id": id, "qbe": [["t"]]}],
        feeds=[
            {
                "id": id,
                "value": None,
                "attributes": ["result"],
                "key": "result",
                "fold": script_step("")["script"],
            }
        ],
        schedules=[{"id": id, "cron": "0 0 1 1 *", "flow": {"goals": ["count"]}}],
        connections=[{"id": id, "base_url": service.url, "rate": {"limit": 1, "per": 1000}}],
        triggers=[
            {
                "id": id,
                "events": {"types": ["flow_failed"]},
                "script": {"language": "argyll", "script": "null"},
            },
            {
                "id": f"{id}-hook",
                "webhook": {"scheme": "token", "secret": "${ARGYLL_SECRET_STRIPE}"},
                "script": {"language": "argyll", "script": "null"},
            },
        ],
    )
    api.start({"steps": ["ship", "child", id], "else": ["count"]}, {"id": id}, given=None)
    api.post("/engine/signals", {"id": id, "name": id, "key": 1})
    until(lambda: api.events(id, "work_retry_scheduled") and service.calls("/pay"))
    api.post("/engine/batches", {"id": id, "action": "erase", "filter": {"id_prefix": id}})
    until(lambda: api.read(f"/engine/batches/{id}")["refusals"])  # since the Flow is active
    document = api.read("/openapi.json")
    schema = schemathesis.openapi.from_dict(document)

    def check_every_get():
        for method, path in documented(document):
            if method == "GET" and path != "/engine/ws" and not path.startswith("/console"):
                named = {"/hooks/{id}": f"{id}-hook", "/engine/namespaces/{id}": "default"}.get(path, id)
                response = api.get(re.sub(r"{\w+}", named, path))
                assert response.ok, path
                schema[path][method].validate_response(response)

    check_every_get()
    api.post(f"/engine/flows/{id}/cancel")
    service.calls("/pay")[0].call_back()
    api.deactivated(id)
    check_every_get()


def test_generated_requests_get_no_500_and_no_answer_outside_the_document(tmp_path):
    (tmp_path / "schemathesis.toml").write_text('[parameters]\n"query.wait" = "1"\n')
    with Stack("web") as stack:  # with no worker, no generated endpoint is ever called
        command = [Path(sys.executable).with_name("schemathesis"), "run", f"{stack.url}/openapi.json"]
        options = f"--seed 1 --max-examples 5 --phases fuzzing --checks {CHECKS} --suppress-health-check all"
        run = subprocess.run(
            [*command, *options.split()], cwd=tmp_path, env=clean_environ(), capture_output=True, text=True
        )
        assert run.returncode == 0, run.stdout[-6000:]
        assert "Traceback" not in stack.logs("web")
