"""What runners cost while they do nothing but wait, or hold their work."""

import asyncio
import time

import aiohttp
import uvloop

from benchmarks import workload
from benchmarks.load import Load
from tests.support import Stack

_RUNNERS = 200
_LEASES = 50  # for each
_WAIT_MS = 25_000
_BEAT_SECONDS = 5  # a third of the usual heartbeat
_SECONDS = 10
_HOLDING_SECONDS = 60  # Postgres vacuums once a minute, which a shorter time would miss or overstate


async def _runner(session: aiohttp.ClientSession, number: int, holds: int, held: list[str]) -> None:
    """It always has room for more, which never comes."""
    await asyncio.sleep(number / _RUNNERS * _BEAT_SECONDS)
    holding: list[str] = []
    while True:
        ask = {"runner": f"runner-{number}", "holding": holding, "wait": _WAIT_MS}
        lacking = holds - len(holding)
        ask |= {"steps": ["hold"], "room": lacking} if lacking else {"steps": ["rest"], "room": 10}
        async with session.post("/engine/work", json=ask, raise_for_status=True) as response:
            answer = await response.json()
        assert not answer["stop"], "a lease was lost"
        holding += (taken := [each["lease"] for each in answer["work"]])
        held += taken


async def _share_of_a_core(stack: Stack, runners: int, holds: int) -> float:
    held: list[str] = []
    session = aiohttp.ClientSession(stack.url, connector=aiohttp.TCPConnector(limit=0))
    async with session, asyncio.TaskGroup() as group:
        tasks = [group.create_task(_runner(session, number, holds, held)) for number in range(runners)]
        while len(held) < runners * holds:
            await asyncio.sleep(0.2)
        # Idle runners ask once in a wait. Holders are measured once each lease needs its heartbeats.
        await asyncio.sleep(17 if holds else _BEAT_SECONDS if runners else 1)
        cpu, began = stack.cpu_seconds(), time.monotonic()
        await asyncio.sleep(_HOLDING_SECONDS if holds else _WAIT_MS / 1000 if runners else _SECONDS)
        share = (stack.cpu_seconds() - cpu) / (time.monotonic() - began)
        for task in tasks:
            task.cancel()
    return share


def main(load: Load) -> None:
    with Stack(HEALTH_INTERVAL=None) as stack:
        stack.api.register(*({"id": id, "type": "runner"} for id in ("hold", "rest")))
        print("| Runners | Leases | CPU of engine and Postgres, of one core |\n| --- | --- | --- |")
        for runners, holds in ((0, 0), (_RUNNERS, 0), (_RUNNERS, _LEASES)):
            if holds:
                workload.start(load, workload.starting(stack, "hold"), runners * holds)
            share = uvloop.run(_share_of_a_core(stack, runners, holds))
            print(f"| {runners} | {runners * holds:,} | {share:.1%} |", flush=True)
