"""The engine's own settings, health and figures, which belong to no one Flow.

The rules read only `policy`, which `argyll.settings` fills from the environment. The rest is for operators.
"""
