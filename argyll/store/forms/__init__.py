"""The texts in which both stores keep things. Nothing here reaches a database.

A struct is stored as JSON, without the fields that have their defaults. Everything is written in the newest
format, and `upgrading.py` turns older forms into today's as they are read. A `StoredFlow` gives the rules a
Flow's records as they ask for them, and works out which have changed.
"""
