"""Outbound HTTP: invocations, compensations and health checks."""

from argyll.calls.answers import problem_text
from argyll.calls.caller import Caller

__all__ = ["Caller", "problem_text"]
