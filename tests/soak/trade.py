"""One run of the shop on a given engine: its orders, and then the verdict on them."""

import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from multiprocessing.pool import ThreadPool

import psycopg

from tests.soak import deposits, judge, paging, waiting
from tests.soak.evidence import Evidence, read_engine
from tests.soak.people import People
from tests.soak.shop import Shop

PROMISES = [*judge.PROMISES, *waiting.PROMISES, *deposits.PROMISES]

_CUSTOMERS = 200  # most of them wait, for a timeout or for a process to come back
_CALM_SECONDS = 150  # the sweep's longest pause is a minute


class Trade:
    """`broken` collects the broken promises, and `totals` counts what the judge has seen."""

    def __init__(self, service, api, orders, troubles, answering, key_seconds):
        self.ended = 0
        self.broken = []
        self.suspects = {}  # the evidence of each order that broke a promise
        self.needing_attention = []  # the ids of root Flows
        self.totals = Counter()
        self._service = service
        self._api = api
        self._orders = orders
        self._troubles = troubles
        # An executor's `submit` takes a lock, and the services would queue for it until their calls time out.
        self._background = ThreadPool(4 * _CUSTOMERS)
        self._jobs = set()
        self._lock = threading.Lock()
        self.shop = Shop(service, api, orders, troubles, answering, self._later, key_seconds)
        self.people = People(api, self.shop.ledger, self._later, self.shop.keys_kept)
        self._deposits = deposits.Deposits(service, api, troubles)

    def __enter__(self):
        self.shop.register()
        self._deposits.register()
        waiting.register(self._api, self._service)
        paging.register(self._api, self._service)
        return self

    def __exit__(self, *_):
        self._background.terminate()
        self._background.join()

    def place_orders(self, on_progress=lambda: None):
        def see_through(order):
            try:
                if order.has_deposit:
                    self._deposits.pay(order)
                self.people.see_through(order)
            except AssertionError as error:
                self.broken.append(f"{order.id}: {error}")
            with self._lock:
                self.ended += 1
                on_progress()

        with ThreadPoolExecutor(_CUSTOMERS) as customers:
            list(customers.map(see_through, self._orders))

    def await_calm(self, database_url):
        """Until nothing is owed, and no service is still at work."""
        deadline = time.monotonic() + _CALM_SECONDS
        while self._troubles.at_work or self._jobs or _is_owed(database_url):
            if time.monotonic() > deadline:
                self.broken.append(f"work was still owed {_CALM_SECONDS} s after the last order")
                return
            time.sleep(0.5)

    def evidence(self):
        calls, ledger, troubles = defaultdict(list), self.shop.ledger, self._troubles
        for call in self._service.calls():
            calls[(call.json or {}).get("n")].append(call)

        def gather(order):
            own = calls[order.n], ledger.work[order.n], self.people.audits[order.n]
            own += (self._deposits.evidence(order),)
            shared = ledger.accepted, troubles.may_fail, troubles.undo_refused
            return Evidence(order, *read_engine(self._api, order), *own, *shared)

        with ThreadPoolExecutor(4) as readers:
            for first in range(0, len(self._orders), 200):  # all of it at once would take gigabytes
                yield from readers.map(gather, self._orders[first : first + 200])

    def judge(self, evidence):
        owed, pages = defaultdict(list), []
        for seen in evidence:
            if breaches := [breach for promise in PROMISES for breach in promise(seen)]:
                self.broken += [f"{seen.order.id}: {breach}" for breach in breaches]
                self.suspects[seen.order.id] = seen.as_json()
            for feed, values in judge.contributions(seen).items():
                owed[feed] += values
            pages += paging.pages_owed(seen)
            self.needing_attention += [id for id in seen.line if "attention" in seen.states[id]]
            self._count(seen)
        self.broken += judge.check_feeds(self._api, owed)
        self.broken += paging.each_event_fires_its_trigger_once(pages, self._service.calls("/page"))
        self.totals["events that fired a Trigger"] = len(pages)

    def _count(self, seen):
        undos = [call for call in seen.calls if call.path.startswith("/undo/")]
        keys = {(call.path, call.headers["Idempotency-Key"]) for call in seen.calls}
        self.totals.update(f"lines that {seen.states[flow_id]['status']}" for flow_id in seen.line[-1:])
        self.totals.update(
            {
                "retries": len(seen.line) - 1,
                "children": len(seen.states) - len(seen.line),
                "calls": len(seen.calls),
                "calls that undid": len(undos),
                "calls that undid doubt": sum("Argyll-Outcome" in call.headers for call in undos),
                "calls that were repeats": len(seen.calls) - len(keys),
                "late successes": sum(len(seen.events_of(id, "work_succeeded_late")) for id in seen.events),
            }
        )
        self.totals.update(f"signals {signal['status']}" for signal in seen.signals.values())
        self.totals["timers"] += sum(
            len(seen.events_of(id, "work_succeeded", step_id="cool-off")) for id in seen.line
        )
        self.totals.update(f"entries left {entry['kind']}" for entry in seen.entries)

    def _later(self, work, *arguments):
        def job():
            try:
                return work(*arguments)
            except Exception as error:
                self.broken.append(repr(error))
                raise
            finally:
                self._jobs.discard(job)

        self._jobs.add(job)
        return self._background.apply_async(job)


def _is_owed(database_url):
    with psycopg.connect(database_url) as connection:
        return connection.execute("SELECT FROM all_due UNION ALL SELECT FROM all_firing LIMIT 1").rowcount
