"""The use cases: each joins the rules to a store, and raises a Refusal for the user to read.

`use_cases.py` puts them together on any store. `engine.py` does so for a process, on Postgres and Redis, and
is the only module here that knows which store it has. Web and workers run the same use cases, from any
number of threads. Every change to a Flow goes through `transitions.py`, and `worker/` has what only a
worker does.
"""
