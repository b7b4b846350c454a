"""Argyll from Python: a client of the engine, and functions as Steps."""

from argyll.sdk._client import Client
from argyll.sdk._errors import ArgyllError, EngineError, StillActive, Unreachable
from argyll.sdk._results import (
    Applied,
    Candidate,
    Catalog,
    Event,
    Execution,
    FeedState,
    Flow,
    FlowPage,
    FlowStatus,
    FlowSummary,
    Health,
    Node,
    Plan,
    StepHealth,
    Wait,
    WorkItem,
)

__all__ = [
    "Applied",
    "ArgyllError",
    "Candidate",
    "Catalog",
    "Client",
    "EngineError",
    "Event",
    "Execution",
    "FeedState",
    "Flow",
    "FlowPage",
    "FlowStatus",
    "FlowSummary",
    "Health",
    "Node",
    "Plan",
    "StepHealth",
    "StillActive",
    "Unreachable",
    "Wait",
    "WorkItem",
]
