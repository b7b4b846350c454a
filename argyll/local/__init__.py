"""A whole engine on one machine: Postgres, Redis and the engine's processes, all on loopback.

`stack` starts them for `argyll dev`, and the tests and benchmarks use the same parts. Each is a `Process`,
which ends when its parent does, even if that is killed. `servers` finds Postgres and Redis, or fetches them.
The production commands use `engine` and `database` too.

It assumes a Unix system. What goes wrong is a LocalError, written for the person at the terminal.
"""
