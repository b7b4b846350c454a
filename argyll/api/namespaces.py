"""The routes of namespaces, and the metrics, which a root caller gets for all of them."""

from argyll.api.acts import Audit
from argyll.api.operation import Operation
from argyll.api.request import Request
from argyll.engine.use_cases import UseCases
from argyll.model.audit import AuditAction
from argyll.model.errors import Invalid
from argyll.model.operations.access import AccessRole
from argyll.model.values.json import JsonObject
from argyll.schemas.answers import Message, listing, view
from argyll.schemas.namespaces import NamespaceSchema

_ADMIN = AccessRole.ADMIN
_SAVED = view("SavedNamespace", message=str, namespace=NamespaceSchema)


def read_metrics(engine: UseCases, request: Request) -> bytes:
    if (request.caller.root_role or 0) >= AccessRole.READER and not request.head.root_path:
        return engine.metrics_of_all()
    return engine.metrics.render(engine.connections.statuses())


def _register(engine: UseCases, request: Request) -> JsonObject:
    engine.namespaces.register(request.body)
    return {"message": "namespace registered", "namespace": request.body}


def _replace(engine: UseCases, request: Request) -> JsonObject:
    if request.body.id != request.id:
        raise Invalid(f"id: the body has {request.body.id!r}, and the path {request.id[:200]!r}")
    engine.namespaces.replace(request.body)
    return {"message": "namespace updated", "namespace": request.body}


# fmt: off
OPERATIONS = [
    Operation("register_namespace", "POST /engine/namespaces", _ADMIN, "Make a namespace",
        _register,
        _SAVED, root=True, status=201, body=NamespaceSchema(), refusals=(409,),
        audit=Audit(AuditAction.CREATE, "namespace/{body.id}")),
    Operation("replace_namespace", "PUT /engine/namespaces/<id>", _ADMIN, "Replace a namespace",
        _replace,
        _SAVED, root=True, body=NamespaceSchema(), refusals=(409,),
        audit=Audit(AuditAction.UPDATE, "namespace/{id}")),
    Operation("delete_namespace", "DELETE /engine/namespaces/<id>", _ADMIN, "Delete an empty namespace",
        lambda engine, request: engine.namespaces.delete(request.id),
        Message("namespace deleted"), root=True, refusals=(409,),
        audit=Audit(AuditAction.DELETE, "namespace/{id}")),
    Operation("list_namespaces", "GET /engine/namespaces", _ADMIN, "List the namespaces",
        lambda engine, _: list(engine.namespaces.current().by_id.values()),
        listing("namespaces", NamespaceSchema), root=True),
    Operation("read_namespace", "GET /engine/namespaces/<id>", _ADMIN, "Read a namespace",
        lambda engine, request: engine.namespaces.current().get(request.id),
        NamespaceSchema(), root=True),
]
# fmt: on
