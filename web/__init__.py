"""The web process: Flask on gunicorn, serving the operations of `argyll/api/table.py` and nothing else.

This package has what needs a real connection. Each request has a thread.

    app.py                        gives Flask each row of the table, and each row its request
    access.py                     the Host, the Origin and the token
    bodies.py, waiters.py         reading a body, and holding a request that has ?wait
    sockets.py, subscriptions.py  the WebSocket
    console.py, static/           the console
    gunicorn_*.py                 gunicorn's settings, and a worker that no slow client can hold
"""

from flask import Flask

import workers
from argyll import logs, process, settings
from argyll.engine.engine import Engine
from web.access import Guard
from web.app import App


def create_app() -> Flask:
    loaded = settings.load()
    logs.set_up(loaded)
    guard = Guard(loaded)
    app = App(Engine(loaded, publish=workers.publish), guard)
    process.give_back_large_blocks()
    process.calm_the_collector()
    return app
