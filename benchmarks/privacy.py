"""The workload with a key set, and with its input sensitive, in turns with an engine that has no key."""

from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import spread
from tests.support import Stack
from tests.support.keys import KEY


def main(load: Load, rounds: int, seconds: float) -> None:
    with (
        Stack() as plain,
        Stack(ARGYLL_ENCRYPTION_KEYS=KEY) as keyed,
        Stack(ARGYLL_ENCRYPTION_KEYS=KEY) as private,
    ):
        targets = [workload.on_argyll(each, load.url) for each in (plain, keyed, private)]
        look_up = workload.step("look-up", f"{load.url}/first", ["order"], ["customer"])
        look_up["attributes"]["order"]["sensitive"] = True
        private.api.register(look_up)
        for target in targets:
            workload.run(load, target, 1)
        rates = [[workload.pace(load, each, seconds / 2).rate for each in targets] for _ in range(2 * rounds)]
    for place, what in (
        (1, "a key set and nothing sensitive"),
        (2, "an input that all three Steps get sensitive"),
    ):
        print(f"Share of the plain rate with {what}: {spread([each[place] / each[0] for each in rates], 2)}")
