"""Places the orders while the faults are dealt, lets the engine finish, and judges."""

import argparse
import gc
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from argyll.process import allow_open_files
from tests import soak
from tests.soak import billing, judge, keeping, purchases
from tests.soak.chaos import WEBS, WORKERS, Chaos
from tests.soak.client import KeepingApi
from tests.soak.orders import draw_orders
from tests.soak.shop import LABEL_CAP
from tests.soak.stock import STOCK, Rushes
from tests.soak.trade import Trade
from tests.soak.troubles import Troubles
from tests.support import Service, Stack
from tests.support.balancer import Balancer

_MOST_FAULTS = 100  # each takes seconds, so more would set the length of a long run
_LEAST_GAP = 20
_RUSH = 200  # orders for two products
_KEY_SECONDS = (10, 25)  # promised and kept: a frozen worker may still send a call that it holds
_SUBSCRIPTIONS = 20
_BILLS, _MONTH_SECONDS = 30, 15
_SHOWN = 30
_ACCEPTORS = 64


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.soak", description=soak.__doc__)
    parser.add_argument("--flows", type=int, default=500, help="how many orders to place (default: 500)")
    parser.add_argument("--seed", type=int, default=1, help="fixes the orders and the faults (default: 1)")
    options = parser.parse_args()
    allow_open_files(8192)
    # The services share this process with hundreds of threads, and must not be late on their account. Each
    # thread that waits for the interpreter wakes once an interval, and a full collection reads every call.
    sys.setswitchinterval(0.1)
    gc.set_threshold(50_000, 20, 1_000_000)
    began = time.monotonic()
    with Service(_ACCEPTORS) as service, Stack() as stack:
        stack.start("worker", WORKERS[1])
        stack.start("web", WEBS[1])
        api = Balancer(*map(stack.url_of, WEBS), client=KeepingApi)
        buying = purchases.Purchases(stack, api, WORKERS, WEBS, options.seed)
        assert api.post("/engine/namespaces", {"id": billing.NAMESPACE}).ok
        urls = (f"{stack.url_of(name)}/ns/{billing.NAMESPACE}" for name in WEBS)
        months = billing.Billing(service, Balancer(*urls, client=KeepingApi), options.seed)
        orders = draw_orders(options.flows, options.seed)
        chaos, troubles = Chaos(stack, options.seed), Troubles(options.seed)
        with Trade(service, api, orders, troubles, chaos.services_answer, _KEY_SECONDS) as trade:
            rushes = Rushes(service, api, troubles, options.seed)
            _place_under_faults(
                trade,
                [
                    partial(rushes.run, min(max(len(orders) // 5, 4 * STOCK), _RUSH)),
                    partial(buying.run, len(orders) // 5, lambda share: trade.ended >= share * len(orders)),
                    partial(months.run, _BILLS, pause=_MONTH_SECONDS),
                ],
                chaos,
                max(len(orders) // _MOST_FAULTS, _LEAST_GAP),
                began,
            )
            books = buying.books()
            trade.await_calm(stack.database_url)
        for process in stack.processes.values():
            process.check()
        print(f"{time.monotonic() - began:4.0f} s: judging", flush=True)
        trade.judge(trade.evidence())
        for name in WORKERS:
            stack.terminate(name)
            stack.start("worker", name, FLOW_RETENTION=keeping.RETENTION_MS)
        bills = keeping.retry_across_retention(api, service, _SUBSCRIPTIONS)
        broken = [
            *keeping.no_subscription_is_billed_twice(bills),
            *keeping.retention_keeps_what_needs_attention(api, trade.needing_attention),
            *trade.broken,
            *rushes.broken,
            *purchases.breaches(books),
            *billing.breaches(months.books()),
            *judge.check_cap(trade.shop.labelling, chaos.thaws),
            *_check_logs(stack),
        ]
    _print_counts(f"{len(orders)} orders", trade.totals)
    print(f"At most {max(count for _, count in trade.shop.labelling)} labels were under way, of {LABEL_CAP}")
    _print_counts("Stock", rushes.totals)
    _print_counts("Purchases", buying.totals)
    _print_counts("Bills", Counter(", then ".join(bill.ends) for bill in months.bills.values()))
    _print_counts("People", trade.people.did)
    _print_counts("Services", troubles.dealt)
    _print_counts(f"{chaos.dealt.total()} faults", chaos.dealt)
    for problem in broken[:_SHOWN]:
        print(problem)
    if trade.suspects:
        folder = Path(tempfile.mkdtemp(prefix="argyll-soak-"))
        for id, evidence in trade.suspects.items():
            (folder / f"{id}.json").write_text(evidence)
        print(f"The evidence of those orders is in {folder}")
    print(f"{len(broken)} broken promises, seed {options.seed}, {time.monotonic() - began:.0f} s")
    return bool(broken)


def _place_under_faults(trade, others, chaos, gap, began):
    """Each of the `others` runs beside the orders, and is given an Event that tells of their end."""

    def show_progress():
        if trade.ended % 200 == 0:
            seconds, faults = time.monotonic() - began, chaos.dealt.total()
            print(f"{seconds:4.0f} s: {trade.ended} orders have ended, after {faults} faults", flush=True)

    done = threading.Event()
    with ThreadPoolExecutor(1 + len(others)) as background:
        running = [
            background.submit(each, done) for each in (partial(chaos.run, lambda: trade.ended, gap), *others)
        ]
        try:
            trade.place_orders(show_progress)
        finally:
            done.set()
        for each in running:
            each.result()


def _check_logs(stack):
    for name in stack.processes:
        for line in stack.logs(name).splitlines():
            is_ours = not name.startswith("runner")  # whose functions are meant to raise
            if "deadlock detected" in line or (is_ours and " raised" in line):
                yield f"{name} logged: {line}"


def _print_counts(title, counts):
    print(f"{title}:", "; ".join(f"{name}: {count}" for name, count in sorted(counts.items())))


sys.exit(main())
