"""Argyll from Python: a client of the engine, and functions as Steps."""

from argyll.sdk._calls import Call, Webhook
from argyll.sdk._client import Client
from argyll.sdk._errors import ArgyllError, DefinitionError, EngineError, Fail, StillActive, Unreachable
from argyll.sdk._results import (
    Applied,
    ApplyWarning,
    Attention,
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
    Resolution,
    Resolved,
    StepHealth,
    Wait,
    WorkItem,
)
from argyll.sdk._service import Service
from argyll.sdk._steps import Step, step

__all__ = [
    "Applied",
    "ApplyWarning",
    "ArgyllError",
    "Attention",
    "Call",
    "Candidate",
    "Catalog",
    "Client",
    "DefinitionError",
    "EngineError",
    "Event",
    "Execution",
    "Fail",
    "FeedState",
    "Flow",
    "FlowPage",
    "FlowStatus",
    "FlowSummary",
    "Health",
    "Node",
    "Plan",
    "Resolution",
    "Resolved",
    "Service",
    "Step",
    "StepHealth",
    "StillActive",
    "Unreachable",
    "Wait",
    "Webhook",
    "WorkItem",
    "step",
]
