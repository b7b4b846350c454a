"""A small shop that shows the engine at work: `argyll dev --example` runs it as a runner.

It is written as a user would write it. It fails on purpose for some orders, so that there is a retry and a
rollback to see.
"""
