"""The workload with a namespace's token and with a JWT, in turns with an engine that lets anybody in."""

from benchmarks import workload
from benchmarks.load import Load
from benchmarks.workload import Target, spread
from tests.support import Stack
from tests.support.sign_on import Issuer


def main(load: Load, rounds: int, seconds: float) -> None:
    def rate(target: Target, token: str) -> float:
        load.token = token
        return workload.pace(load, target, seconds / 2).rate

    with Stack() as plain:
        issuer = Issuer(plain.folder, {"shop": {"roles": ["argyll:default:operator"]}})
        with issuer, Stack(ARGYLL_API_TOKENS="admin:root-token", **issuer.environ) as guarded:
            is_open, is_guarded = (workload.on_argyll(each, load.url) for each in (plain, guarded))
            stored = guarded.api.post("/engine/tokens", {"name": "shop", "role": "operator"}).json()["token"]
            turns = [(is_guarded, stored), (is_guarded, issuer.token("shop", seconds=86_400)), (is_open, "")]
            rates = [[rate(*each) for each in turns] for _ in range(1 + 2 * rounds)][1:]
    for place, name in enumerate(("a stored token", "a JWT")):
        print(f"Share of the open rate with {name}: {spread([each[place] / each[-1] for each in rates], 2)}")
