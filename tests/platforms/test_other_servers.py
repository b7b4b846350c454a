"""The app under a WSGI server that is not gunicorn."""

import sys

import pytest

from argyll.local.engine import is_healthy
from argyll.local.process import free_port
from tests.support import Api, until
from tests.support.definitions import script
from tests.web.clients import read_raw, refusal, send_raw

SERVE = """
import os, web, wsgiref.simple_server
wsgiref.simple_server.make_server("127.0.0.1", int(os.environ["PORT"]), web.create_app()).serve_forever()
"""


@pytest.fixture
def api(terminal, database_url, redis_url):
    port = free_port()
    settings = {"DATABASE_URL": database_url, "REDIS_URL": redis_url, "ARGYLL_AUTH": "off", "PORT": port}
    job = terminal.run(sys.executable, "-P", "-c", SERVE, **settings)
    until(lambda: is_healthy(port), 60, lambda: job.output)
    return Api(f"http://127.0.0.1:{port}")


def test_bodies_are_read_and_errors_keep_their_shape(api):
    api.register(script("greet", gives=["greeting"]))
    assert api.start("greet")
    assert "no flow" in refusal(api.get("/engine/flows/absent"), 404)
    assert "gunicorn" in refusal(
        api.get("/engine/ws", headers={"Connection": "Upgrade", "Upgrade": "websocket"}), 400
    )

    chunked = b"POST /engine/flows HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
    assert read_raw(send_raw(api.url, chunked + b"2\r\n{}\r\n0\r\n\r\n"))[0] == 411
