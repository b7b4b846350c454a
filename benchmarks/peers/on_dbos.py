"""The workload on DBOS: a web app that starts or enqueues workflows, or, run as a script, a queue worker."""

import os
import threading

from dbos import DBOS
from flask import Flask, request
from service import post

QUEUE = "orders"


@DBOS.step()
def call(path: str, body: dict) -> dict:
    return post(path, body)


@DBOS.workflow()
def place(order: int) -> str:
    customer = call("/first", {"order": order})["customer"]
    price = call("/second", {"order": order, "customer": customer})["price"]
    return call("/last", {"order": order, "price": price})["receipt"]


def launch(queues: list[str]) -> None:
    DBOS(
        config={
            "name": "orders",
            "system_database_url": os.environ["DATABASE_URL"],
            "application_version": "1",
            "executor_id": str(os.getpid()),
            "log_level": "WARNING",
        }
    )
    DBOS.listen_queues(queues)
    DBOS.launch()
    DBOS.register_queue(QUEUE, polling_interval_sec=0.01)


def create_app(queued: bool) -> Flask:
    launch([])
    app = Flask(__name__)
    app.add_url_rule("/health", "health", dict)

    @app.post("/flows")
    def start() -> tuple[dict, int]:
        order = request.json["order"]
        handle = DBOS.enqueue_workflow(QUEUE, place, order) if queued else DBOS.start_workflow(place, order)
        return {"id": handle.workflow_id}, 201

    return app


if __name__ == "__main__":
    launch([QUEUE])
    threading.Event().wait()
