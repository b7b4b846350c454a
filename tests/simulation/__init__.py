"""A seeded simulation of the core under faults: `python -m tests.simulation --flows 1000 --seed 1`.

Each seed is one world: a random catalog (catalogs.py), a few Flows, and workers (world.py), services
(services.py) and people (operators.py) that misbehave. Once nothing moves any more, its history is judged
(history.py, ledgers.py, promises.py and results.py, which use nothing of the core).
"""
