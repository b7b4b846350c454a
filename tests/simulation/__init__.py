"""A seeded simulation of the core under faults: `python -m tests.simulation --flows 1000 --seed 1`.

Each seed is one world: a random catalog (catalogs.py), a few Flows, and workers (world.py), services
(services.py) and people (operators.py) that misbehave. In about half of them the catalog changes (editors.py)
and Flows are mended (menders.py). Once nothing moves any more, checker/ judges it from what
a client has seen of it (observer.py).
"""
