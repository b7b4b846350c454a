import argparse
import sys
import time

from tests.simulation import runs

parser = argparse.ArgumentParser("python -m tests.simulation", description="Simulates Flows under faults.")
parser.add_argument("--flows", type=int, default=1000, help="how many at least, with children and retries")
parser.add_argument("--seed", type=int, default=1, help="of the first world; the others count on from it")
worlds = parser.add_mutually_exclusive_group()
for name, about in {
    "shapes": "simulate loops, detached Flows and reminders",
    "connections": "simulate three workers that share a Connection",
    "runners": "simulate runners, and a service that beats",
    "batches": "simulate three workers that carry batches on",
    "all": "share the seeds among the default worlds, --shapes and --runners",
}.items():
    worlds.add_argument(f"--{name}", dest="kind", action="store_const", const=name, help=about)
either = parser.add_mutually_exclusive_group()
either.add_argument("--trace", action="store_true", help="print the history of a world that fails")
either.add_argument("--processes", type=int, help="use so many, and go on past a broken promise")
parser.set_defaults(kind="catalogs")
options = parser.parse_args()
if options.trace and options.kind == "all":
    parser.error("--trace needs one kind of world")
runs.prepare_process()


def in_one_process():
    try:
        return runs.simulate(options.flows, options.seed, kind=options.kind), 0
    except Exception as error:
        for tick, entry in enumerate(error.entries if options.trace else ()):
            print(tick, *entry)
        raise


def in_several():
    kinds, broken, told = runs.ALL if options.kind == "all" else (options.kind,), 0, 0
    for totals, breaches in runs.survey(options.flows, options.seed, kinds, options.processes or 1):
        broken += len(breaches)
        for breach in breaches:
            print(breach, flush=True)
        if told < (told := totals["Flows"] // 10_000):
            print(f"{totals['Flows']:,} Flows so far", file=sys.stderr)
    return totals, broken


began = time.monotonic()
totals, broken = in_several() if options.processes or options.kind == "all" else in_one_process()
for name, total in sorted(totals.items()):
    print(f"{total:>10,}  {name}")
if broken:
    sys.exit(f"{broken} worlds broke a promise.")
print(f"No promise was broken, in {time.monotonic() - began:.0f} s.")
