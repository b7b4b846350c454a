"""Records what a release stores, with Flows in every kind of state, for later releases to be tested on.

Write format_N.py for a new format, and run this with pg_dump on the PATH:

    .venv/bin/python -m tests.upgrade.make_dump N

It writes the database to format_N.sql, and what the release answered to format_N.json. Never edit or remake
those of a format that has been released. To record more of one, copy this folder into a checkout of that
release and run it there with another N, as for 1_mishaps.
"""

import json
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from urllib.parse import urlsplit

from tests.support import Service, Stack
from tests.upgrade.format_1 import SHOP


def _dump(database_url):
    options = ["--column-inserts", "--no-owner", "--no-privileges", "--exclude-table-data=node*"]
    text = subprocess.run(
        ["pg_dump", *options, database_url], capture_output=True, text=True, check=True
    ).stdout
    return "".join(line for line in text.splitlines(True) if not line.startswith(("--", "\\", "\n", "SET ")))


def main(number):
    contents, stem = (
        import_module(f"tests.upgrade.format_{number}"),
        Path(__file__).with_name(f"format_{number}"),
    )
    with Service() as service, Stack("web", "worker", HTTP_PROXY=service.url, **contents.SETTINGS) as stack:
        api = stack.api
        roots = contents.run_flows(api, service)
        stack.kill("worker")
        api.register(schedules=[contents.SCHEDULE])
        paths = ["/engine/catalog", "/engine/flows", *contents.READ]
        paths += [f"/engine/flows/{id}{tail}" for id in roots for tail in ("", "/events")]
        webhooks = [
            (call, urlsplit(call.headers["Argyll-Webhook-URL"] or "")) for call in service.calls(SHOP)
        ]
        record = {
            "made_at": int(time.time() * 1000),
            "webhooks": {call.path: f"{url.path}?{url.query}" for call, url in webhooks if url.path},
            "tokens": {f"{call.flow_id} {call.path}": call.token for call in service.calls(SHOP)},
            "handed_out": getattr(contents, "HANDED_OUT", {}),
            "answers": {path: api.read(path) for path in paths},
        }
        stack.kill("web")
        Path(f"{stem}.sql").write_text(_dump(stack.database_url))
        Path(f"{stem}.json").write_text(json.dumps(record, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main(sys.argv[1])
