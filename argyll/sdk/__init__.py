"""Argyll from Python: a client of the engine, and functions as Steps.

It reaches the engine only by HTTP, and shares only `model/` with it. What is not listed here is private.

    _client/      each method is written once, as an exchange, which a blocking or an awaiting transport runs
    _steps.py     makes a Step's definition from a function's signature
    _service.py   registers Steps, whose functions `_running/` runs as a runner, and `_serving/` over HTTP
    celery/       does the same for Celery tasks
    _once.py      commits a function's receipt with its work, through `sqlalchemy.py` or `django/`
    outbox.py     starts Flows and sends signals in the application's transaction
"""

from argyll.model.answers import (
    Access,
    Applied,
    ApplyWarning,
    AskedValue,
    Attention,
    AuditEntry,
    Batch,
    BatchFlow,
    BatchPreview,
    BatchSummary,
    Candidate,
    Catalog,
    Choice,
    Event,
    Execution,
    FlowStatus,
    FlowSummary,
    Health,
    LastCall,
    NewToken,
    Node,
    OpenWait,
    Overview,
    Plan,
    ReplanGroup,
    Replanned,
    Replayed,
    Resolved,
    SignalState,
    StepHealth,
    StepTiming,
    Token,
    TriggerFailure,
    Wait,
    WorkItem,
)
from argyll.sdk._calls import Call, Webhook
from argyll.sdk._client import AsyncClient, Client
from argyll.sdk._client.bodies import Start
from argyll.sdk._constructors import connection, feed, http_step, schedule, script_step, space, trigger
from argyll.sdk._definitions import approval, repeat, sleep, subflow, wait_for
from argyll.sdk._errors import (
    ArgyllError,
    DefinitionError,
    EngineError,
    Fail,
    NotAllStarted,
    StillActive,
    Unreachable,
)
from argyll.sdk._results import FeedState, FeedValue, Flow, FlowPage, Resolution
from argyll.sdk._service import Service
from argyll.sdk._steps import Step, step

__all__ = [
    "Access",
    "Applied",
    "ApplyWarning",
    "ArgyllError",
    "AskedValue",
    "AsyncClient",
    "Attention",
    "AuditEntry",
    "Batch",
    "BatchFlow",
    "BatchPreview",
    "BatchSummary",
    "Call",
    "Candidate",
    "Catalog",
    "Choice",
    "Client",
    "DefinitionError",
    "EngineError",
    "Event",
    "Execution",
    "Fail",
    "FeedState",
    "FeedValue",
    "Flow",
    "FlowPage",
    "FlowStatus",
    "FlowSummary",
    "Health",
    "LastCall",
    "NewToken",
    "Node",
    "NotAllStarted",
    "OpenWait",
    "Overview",
    "Plan",
    "ReplanGroup",
    "Replanned",
    "Replayed",
    "Resolution",
    "Resolved",
    "Service",
    "SignalState",
    "Start",
    "Step",
    "StepHealth",
    "StepTiming",
    "StillActive",
    "Token",
    "TriggerFailure",
    "Unreachable",
    "Wait",
    "Webhook",
    "WorkItem",
    "approval",
    "connection",
    "feed",
    "http_step",
    "repeat",
    "schedule",
    "script_step",
    "sleep",
    "space",
    "step",
    "subflow",
    "trigger",
    "wait_for",
]
