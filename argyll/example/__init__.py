"""A small shop that shows the engine at work: `argyll dev --example`.

Its Steps and Feeds are the YAML files in `definitions`, written as a user would write them. `shop` is the
Flask app that they call. It fails on purpose for some orders, so that there is a retry and a rollback to see.
"""
