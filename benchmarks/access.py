"""The workload with a namespace's token and with a JWT, in turns with an engine that lets anybody in."""

from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import Pace, Target, spread
from tests.support import Stack
from tests.support.sign_on import Issuer


def main(load: Load, rounds: int, seconds: float) -> None:
    def pace(target: Target, token: str) -> Pace:
        load.token = token
        return workload.pace(load, target, seconds / 2)

    with Stack() as plain:
        issuer = Issuer(plain.folder, {"shop": {"roles": ["argyll:default:operator"]}})
        with issuer, Stack(ARGYLL_API_TOKENS="admin:root-token", **issuer.environ) as guarded:
            is_open, is_guarded = (workload.on_argyll(each, load.url) for each in (plain, guarded))
            stored = guarded.api.post("/engine/tokens", {"name": "shop", "role": "operator"}).json()["token"]
            turns = [(is_guarded, stored), (is_guarded, issuer.token("shop", seconds=86_400)), (is_open, "")]
            paces = [[pace(*each) for each in turns] for _ in range(1 + 2 * rounds)][1:]
    for place, name in enumerate(("a stored token", "a JWT")):
        rates = spread([each[place].rate / each[-1].rate for each in paces], 2)
        costs = spread([each[place].cpu_ms / each[-1].cpu_ms for each in paces], 2)
        print(f"With {name}, beside access control off: the rate {rates}, CPU for each Flow {costs}")
