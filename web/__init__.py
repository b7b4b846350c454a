"""The web process: the operations of `argyll/api/table.py`, routed by Flask and served on one event loop.

The loop reads and writes every connection, so a client that is slow, waits or listens costs no thread. It
also decides and commits plain starts. Whatever may take long goes to the few threads of a lane.

    gunicorn_*.py                 gunicorn's settings, and its worker, which runs the loop
    connections.py                how many clients there may be, and how slow
    serving.py                    one request on the loop: its body, its waiting and its answer
    app.py, access.py             Flask's routes; and the Host and the Origin
    callers.py, sign_on.py        whose a token is, by the copies (copies.py) of stored tokens and of keys
    batches.py                    the statements that starts share, and the reads that waiting requests do
    lanes.py                      the threads, and the memory that bodies share
    sockets.py, subscriptions.py  the WebSocket
    console.py, static/           the console
"""

import threading

from flask import Flask

import workers
from argyll import logs, process, settings
from argyll.engine.engine import Process
from argyll.engine.runners.heartbeats import keep_listening
from web.access import Guard
from web.app import App
from web.lanes import ContainedScripts


def create_app() -> Flask:
    loaded = settings.load()
    logs.set_up(loaded)
    guard = Guard(loaded)
    app = App(Process(loaded, workers.publish, ContainedScripts(loaded.policy.limits)).default, guard)
    threading.Thread(target=keep_listening, args=[app.engine.store], name="listening", daemon=True).start()
    process.give_back_large_blocks()
    process.calm_the_collector()
    return app
