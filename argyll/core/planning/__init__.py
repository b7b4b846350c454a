"""From Goals to a plan, by working backwards through the catalog.

A plan depends only on the catalog and an `Aim`: the Goals, the Space and the names that are given, but not
their values. So many Flows share one. It has copies of its Steps, and the plans of its sub-flows.
"""
