"""The workload with every Flow traced, in turns with an engine that traces none."""

from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import spread
from tests.support import Stack
from tests.support.collector import Collector


def main(load: Load, rounds: int, seconds: float) -> None:
    with (
        Collector() as collector,
        Stack() as plain,
        Stack(OTEL_EXPORTER_OTLP_ENDPOINT=collector.url) as traced,
    ):
        targets = [workload.on_argyll(each, load.url) for each in (plain, traced)]
        for target in targets:
            workload.run(load, target, 1)
        rates = [[workload.pace(load, each, seconds / 2).rate for each in targets] for _ in range(2 * rounds)]
        assert collector.calls(), "no span was exported"
    print(f"Share of the plain rate with every Flow traced: {spread([b / a for a, b in rates], 2)}")
