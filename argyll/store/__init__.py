"""All state: one interface, and two stores that keep it.

| Room | Holds |
| --- | --- |
| `postgres/`, `memory/` | The store of production, and that of the Sandbox and the simulation |
| `interface/` | All that the engine may ask of either |
| `changes.py` | A decided transition, in the form that both take |
| `forms/` | The texts that both keep. It has no SQL |

Imports point down that table, and neither store imports the other. `migrations/` has the tables.

A store decides nothing. It writes what the rules have decided, on condition that what they read is unchanged.
`tests/store/both/` runs every method of the interface on both stores.
"""
