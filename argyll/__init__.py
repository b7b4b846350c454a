"""Argyll, a goal-driven orchestrator. Its public Python names are those of `argyll.sdk`."""
