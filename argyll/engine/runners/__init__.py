"""The engine's side of `POST /engine/work`.

A runner's work is held in its Step's queue until a request has room for it. The process that has the request
claims the work, so no worker takes part. `rounds.py` commits the reports and the claims of all its requests
together. `offers.py` knows when a queue is worth a query, and `heartbeats.py` records who has been heard.
"""
