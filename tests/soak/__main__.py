"""Places the orders while the faults are dealt, lets the engine finish, and judges."""

import argparse
import sys
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor

import psycopg

from tests import soak
from tests.soak import judge
from tests.soak.chaos import WEBS, WORKERS, Chaos
from tests.soak.shop import Shop, draw_orders, order_id
from tests.support import Service, Stack
from tests.support.balancer import Balancer

_CUSTOMERS = 64
_CALM_SECONDS = 150  # the sweep's longest pause is a minute
_SHOWN = 30


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=soak.__doc__)
    parser.add_argument("--flows", type=int, default=500, help="how many orders to place (default: 500)")
    parser.add_argument("--seed", type=int, default=1, help="fixes the orders and the faults (default: 1)")
    options = parser.parse_args()
    began = time.monotonic()
    with Service() as service, Stack() as stack:
        stack.start("worker", WORKERS[1])
        stack.start("web", WEBS[1])
        api = Balancer(*map(stack.url_of, WEBS))
        orders, chaos = draw_orders(options.flows, options.seed), Chaos(stack, options.seed)
        shop = _trade(service, api, orders, chaos)
        _await_calm(stack)
        broken = [
            *_check_orders(api, orders, service.calls()),
            *judge.check_feeds(api, orders),
            *judge.check_cap(shop.labelling, chaos.thaws),
            *_check_logs(stack),
        ]
        _print_totals(orders, service.calls(), chaos)
    for problem in broken[:_SHOWN]:
        print(problem)
    print(f"{len(broken)} broken promises, seed {options.seed}, {time.monotonic() - began:.0f} s")
    return bool(broken)


def _trade(service, api, orders, chaos):
    done, errands = threading.Event(), []
    with ThreadPoolExecutor(4 * _CUSTOMERS) as background, ThreadPoolExecutor(_CUSTOMERS) as customers:
        shop = Shop(
            service, api, orders, chaos.services_answer, lambda *job: errands.append(background.submit(*job))
        )
        shop.register()
        errands.append(background.submit(chaos.run, lambda: len(shop.ended), done))
        try:
            for count, _ in enumerate(customers.map(shop.place, orders), 1):
                if count % 250 == 0:
                    print(f"{count} orders have an outcome, after {chaos.dealt.total()} faults", flush=True)
        finally:
            done.set()
        for errand in errands:
            errand.result()
    return shop


def _await_calm(stack):
    """Until nothing is owed. What is still owed after that, the judge will name."""
    deadline = time.monotonic() + _CALM_SECONDS
    while time.monotonic() < deadline and _owed(stack):
        time.sleep(0.5)
    for process in stack.processes.values():
        process.check()


def _owed(stack):
    with psycopg.connect(stack.database_url) as connection:
        return connection.execute("SELECT FROM due LIMIT 1").rowcount


def _check_orders(api, orders, calls):
    by_order = defaultdict(list)
    for call in calls:
        by_order[order_id(call)].append(call)

    def check(order):
        return [f"{order.id}: {problem}" for problem in judge.check_order(api, order, by_order[order.id])]

    with ThreadPoolExecutor(4) as readers:
        return [problem for problems in readers.map(check, orders) for problem in problems]


def _check_logs(stack):
    for name in stack.processes:
        for line in stack.logs(name).splitlines():
            if "deadlock detected" in line or " raised" in line:
                yield f"{name} logged: {line}"


def _print_totals(orders, calls, chaos):
    stood, cancelled = sum(order.stands for order in orders), sum(order.cancelled for order in orders)
    children = len({call.flow_id for call in calls} - {order.id for order in orders})
    undos = sum(call.path.startswith("/undo/") for call in calls)
    repeats = len(calls) - len({(call.path, call.token) for call in calls})
    refused = len(orders) - stood - cancelled
    print(f"{len(orders)} Flows: {stood} completed, {refused} refused, {cancelled} cancelled")
    print(f"{children} child Flows; {len(calls)} calls, of which {undos} undid and {repeats} were repeats")
    print(
        f"{chaos.dealt.total()} faults:", ", ".join(f"{n} {name}" for name, n in sorted(chaos.dealt.items()))
    )


sys.exit(main())
