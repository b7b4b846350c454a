"""Work that is due and must wait.

A held due row names its hold, and the rows that name the same hold are a queue: by rank, then by the
turns of tenants (`model/waiting/tenants.py`), and then by age.
`queues.py` alone takes work out of a queue. It asks the hold's gate how much room there is, and releases that
much from the front. Released work keeps its place until a transition claims it, so nothing is lost with a
worker, and work that is refused after all is still first.

| Hold       | Its gate         | There is room                                                      |
| ---------- | ---------------- | ------------------------------------------------------------------ |
| paused     | `gates.py`       | Once the Step or its Connection is resumed                         |
| health     | `gates.py`       | While this worker sees the Step as healthy                         |
| slot       | `gates.py`       | For as much as the Step has free slots                             |
| runner     | `runners.py`     | In the open requests of runners; `engine/runners/` releases it     |
| connection | `connections.py` | Within the Connection's rate and cap, unless a Retry-After runs    |
| thread     | `admission.py`   | Within this worker's caps, first for the Step with fewest calls    |

Work passes the gates in that order, so that what is held takes none of a rate or of a worker's cap. `room`
may be wrong, at the cost of a commit: only `take` keeps a limit.
"""
