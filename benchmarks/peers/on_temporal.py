"""The workload on Temporal: a web app that starts workflows, or, run as a script, a worker."""

import asyncio
import os
import threading
import uuid
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from temporalio import activity, workflow
from temporalio.client import Client
from temporalio.worker import Worker

with workflow.unsafe.imports_passed_through():
    from flask import Flask, request
    from service import post

QUEUE = "orders"


@activity.defn
def call(path: str, body: dict) -> dict:
    return post(path, body)


@workflow.defn
class Place:
    @workflow.run
    async def run(self, order: int) -> str:
        customer = (await self._call("/first", {"order": order}))["customer"]
        price = (await self._call("/second", {"order": order, "customer": customer}))["price"]
        return (await self._call("/last", {"order": order, "price": price}))["receipt"]

    async def _call(self, path: str, body: dict) -> dict:
        return await workflow.execute_activity(
            call, args=[path, body], start_to_close_timeout=timedelta(seconds=30)
        )


def create_app() -> Flask:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    client = asyncio.run_coroutine_threadsafe(Client.connect(os.environ["TEMPORAL_ADDRESS"]), loop).result()
    app = Flask(__name__)
    app.add_url_rule("/health", "health", dict)

    @app.post("/flows")
    def start() -> tuple[dict, int]:
        starting = client.start_workflow(
            Place.run, request.json["order"], id=str(uuid.uuid4()), task_queue=QUEUE
        )
        return {"id": asyncio.run_coroutine_threadsafe(starting, loop).result().id}, 201

    return app


async def work() -> None:
    client = await Client.connect(os.environ["TEMPORAL_ADDRESS"])
    with ThreadPoolExecutor(100) as threads:
        await Worker(
            client, task_queue=QUEUE, workflows=[Place], activities=[call], activity_executor=threads
        ).run()


if __name__ == "__main__":
    asyncio.run(work())
