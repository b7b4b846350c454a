"""The routes for batches."""

from typing import Annotated

from argyll.api.acts import Audit
from argyll.api.operation import Operation, json_response
from argyll.api.request import Lane, Request
from argyll.engine.use_cases import UseCases
from argyll.model import answers
from argyll.model.audit import AuditAction
from argyll.model.flows.batches import BatchAction
from argyll.model.operations.access import AccessRole
from argyll.schemas.answers import BATCH_FLOW_PAGE, BATCH_PAGE, Message, view, view_of
from argyll.schemas.base import write
from argyll.schemas.batches import BatchPageQuerySchema, BatchRequestSchema

_READER, _OPERATOR = AccessRole.READER, AccessRole.OPERATOR
_STARTED = view(
    "BatchStarted",
    batch_id=Annotated[str | None, "Unless it is a dry run"],
    matched=int,
    sample=Annotated[list[answers.FlowSummary] | None, "In a dry run: the newest"],
    groups=Annotated[list[answers.ReplanGroup] | None, "In a dry run of replan: the largest first"],
)


def _start(engine: UseCases, request: Request) -> object:
    if request.body.action is BatchAction.ERASE:
        request.insist_on_role(AccessRole.ADMIN)
    if request.body.dry_run:
        return json_response(write(_STARTED, engine.batches.preview(request.body)))
    batch = engine.batches.start(request.body, request.caller.token_made_at)
    return {"batch_id": batch.id, "matched": batch.matched}


# fmt: off
OPERATIONS = [
    Operation("start_batch", "POST /engine/batches", _OPERATOR, "Act on every Flow that matches a filter",
        _start,
        _STARTED, status=201, also_with=(200,), body=BatchRequestSchema(), refusals=(409,),
        audit=Audit(AuditAction.BATCH, "batch/{body.id}",
            note=lambda request: request.body.action.value, when=lambda request: not request.body.dry_run)),
    Operation("list_batches", "GET /engine/batches", _READER, "List batches",
        lambda engine, request: engine.batches.listed(**request.query),
        BATCH_PAGE, query=BatchPageQuerySchema()),
    Operation("read_batch", "GET /engine/batches/<id>", _READER, "Tell how far a batch has come",
        lambda engine, request: engine.batches.state(request.id),
        view_of(answers.Batch)),
    Operation("list_batch_flows", "GET /engine/batches/<id>/flows", _READER,
        "List a batch's Flows, and what came of each",
        lambda engine, request: engine.batches.flows(request.id, **request.query),
        BATCH_FLOW_PAGE, query=BatchPageQuerySchema()),
    Operation("stop_batch", "POST /engine/batches/<id>/stop", _OPERATOR, "Stop a batch",
        lambda engine, request: engine.batches.stop(request.id),
        Message("batch stopped"), lane=Lane.REPORT,
        audit=Audit(AuditAction.BATCH, "batch/{id}", note=lambda _: "stop")),
]
# fmt: on
