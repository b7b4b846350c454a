import argparse
import logging
import sys
import time
from functools import partial

from argyll.process import calm_the_collector
from tests.simulation.runs import simulate, simulate_runners, simulate_traffic

parser = argparse.ArgumentParser("python -m tests.simulation", description="Simulates Flows under faults.")
parser.add_argument("--flows", type=int, default=1000, help="how many at least, with children and retries")
parser.add_argument("--seed", type=int, default=1, help="of the first world; the others count on from it")
parser.add_argument("--shapes", action="store_true", help="simulate loops, detached Flows and reminders")
either = parser.add_mutually_exclusive_group()
either.add_argument("--trace", action="store_true", help="print the history of a world that fails")
either.add_argument(
    "--connections", action="store_true", help="simulate three workers that share a Connection"
)
either.add_argument("--runners", action="store_true", help="simulate runners, and a service that beats")
options = parser.parse_args()
logging.disable(logging.WARNING)  # the engine warns of the faults that are made on purpose
calm_the_collector()


def show_progress(totals):
    if totals["seeds"] % 500 == 0:
        print(f"{totals['Flows']:,} Flows so far", file=sys.stderr)


began = time.monotonic()
try:
    run = simulate_traffic if options.connections else simulate_runners if options.runners else simulate
    run = partial(simulate, shapes=True) if options.shapes else run
    totals = run(options.flows, options.seed, show_progress)
except Exception as error:
    for tick, entry in enumerate(error.entries if options.trace else ()):
        print(tick, *entry)
    raise
for name, total in sorted(totals.items()):
    print(f"{total:>10,}  {name}")
print(f"No promise was broken, in {time.monotonic() - began:.0f} s ({time.process_time():.0f} s of CPU).")
