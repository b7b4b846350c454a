"""The store of production. All of the SQL is here.

`store.py` loads Flows and puts the chapters together. A commit is one statement (`commits.py`) for the rows
that `writes.py` makes. Everything reaches Postgres through the pool in `database.py`, which turns a lost or
silent server into Outage. Transactions are read committed, and none stays open while a service is called.
"""
