"""Argyll, a goal-driven orchestrator. Its public Python names are those of `argyll.sdk`."""

__version__ = "0.3.0"
