from urllib.parse import parse_qsl, urlsplit

import psycopg
from psycopg import sql

from tests.support import Api, Stack, problem, until
from tests.support.keys import KEY

ADMIN, READER, WRONG, SECRET = "admin-5f1c0e77", "reader-9ab3d412", "wrong-61c2aa90", "partner-key-c41d88e2"
HEADERS = {"Authorization": "Bearer ${ARGYLL_SECRET_PARTNER}"}
HOOK = {"hook": {"role": "meta", "meta": {"key": "webhook_url"}}}
ONCE_MORE = {"max_retries": 1, "init_backoff": 10}


def echo(call):
    return f"{call.headers['Authorization']} {call.headers['Argyll-Webhook-URL']} {call.json}"


def tables(url):
    with psycopg.connect(url) as database:
        names = database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        return {
            name: repr(database.execute(sql.SQL("TABLE {}").format(sql.Identifier(name))).fetchall())
            for (name,) in names
        }


def test_no_token_signature_or_secret_is_stored_answered_or_logged_though_services_echo_them(service):
    def refuse(call):
        return problem(503, echo(call))

    http = {"headers": HEADERS}
    tokens = f"admin:{ADMIN},reader:{READER}"
    with Stack(
        ARGYLL_API_TOKENS=tokens, ARGYLL_SECRET_PARTNER=SECRET, ARGYLL_ENCRYPTION_KEYS=KEY, LOG_LEVEL="debug"
    ) as stack:
        api = stack.api
        api.register(
            service.step(
                "quote",
                lambda call: {"price": echo(call)},
                gives=["price"],
                undo=refuse,
                http=http,
                work_config=ONCE_MORE,
            ),
            service.step(
                "charge",
                refuse,
                None,
                needs=["price"],
                mode="async",
                attributes=HOOK,
                http=http,
                work_config=ONCE_MORE,
            ),
            service.step("sick", http=http | {"health": service.route("/up", refuse)}),
        )
        flow_id = api.start("charge")
        call = until(lambda: service.calls("/charge")[1:])[0]
        webhook = call.headers["Argyll-Webhook-URL"]
        places = {f"{name} meanwhile": rows for name, rows in tables(stack.database_url).items()}
        places["the state meanwhile"] = repr(api.state(flow_id))
        places["a bad callback"] = Api(webhook).post("", data=b"{").text
        places["a wrong method"] = Api(webhook).get("").text
        places["a wrong token"] = Api(stack.url, WRONG).get("/engine/steps").text
        places["a weak token"] = Api(stack.url, READER).delete("/engine/steps/sick").text
        places["a callback"] = call.call_back(problem(402, f"declined: {echo(call)}")).text
        assert "declined" in api.deactivated(flow_id)["error"]
        until(lambda: api.read("/engine/health/sick")["status"] == "unhealthy")

        flow = f"/engine/flows/{flow_id}"
        paths = (flow, f"{flow}/events", "/engine/flows", "/engine", "/engine/cluster", "/health", "/metrics")
        places |= {path: repr(api.get(path).content) for path in paths}
        places |= tables(stack.database_url)
        places |= {f"the log of {name}": stack.logs(name) for name in stack.processes}

    [(_, signature)] = parse_qsl(urlsplit(webhook).query)
    assert call.headers["Authorization"] == f"Bearer {SECRET}"
    assert call.json["price"].startswith(f"Bearer {SECRET}") and "Bearer [secret]" in places[flow]
    assert f"flow={flow_id} step=charge action=invoke attempt=1 failed" in places["the log of worker"]
    hidden = (ADMIN, READER, WRONG, SECRET, signature)
    assert [(place, each) for place, text in places.items() for each in hidden if each in text] == []
