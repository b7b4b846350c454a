"""Outbound HTTP: invocations, compensations and health checks."""

from argyll.calls.answers import problem_text
from argyll.calls.caller import Caller
from argyll.calls.loop import EventLoop

__all__ = ["Caller", "EventLoop", "problem_text"]
