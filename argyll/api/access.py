"""The routes for tokens, and the one that tells callers who they are."""

from msgspec.structs import asdict

from argyll.api.acts import Audit
from argyll.api.operation import Operation
from argyll.api.request import Request
from argyll.engine.use_cases import UseCases
from argyll.model import answers
from argyll.model.audit import AuditAction
from argyll.model.operations.access import AccessRole
from argyll.model.values.json import JsonObject
from argyll.schemas.answers import Message, listing, view_of
from argyll.schemas.tokens import TokenRequestSchema

_ADMIN = AccessRole.ADMIN


async def _access(engine: UseCases, request: Request) -> JsonObject:
    caller = request.caller
    shown = asdict(caller) | {
        "also_approver": (caller.is_approver and caller.role is AccessRole.READER) or None
    }
    if caller.root_role or set(caller.namespaces) != {request.namespace}:
        known = engine.namespaces.if_fresh() or await request.read_once(
            "namespaces", engine.namespaces.current
        )
        usable = [id for id in known.by_id if caller.root_role or id in caller.namespaces]
        return shown | {"namespaces": sorted(usable)}
    return shown | {"namespaces": [request.namespace]}


def _create(engine: UseCases, request: Request) -> JsonObject:
    request.check_new_token(request.body["name"])
    token, text = engine.tokens.create(**request.body)
    return asdict(token) | {"token": text}


# fmt: off
OPERATIONS = [
    Operation("read_access", "GET /engine/access", AccessRole.APPROVER, "Read the caller's own name and role",
        _access,
        view_of(answers.Access)),
    Operation("create_token", "POST /engine/tokens", _ADMIN, "Make a token for this namespace",
        _create,
        view_of(answers.NewToken), status=201, body=TokenRequestSchema(), refusals=(409,),
        audit=Audit(AuditAction.CREATE, "token/{body[name]}", lambda request: str(request.body["role"]))),
    Operation("list_tokens", "GET /engine/tokens", _ADMIN, "List this namespace's tokens",
        lambda engine, _: engine.store.tokens.listed(),
        listing("tokens", answers.Token)),
    Operation("delete_token", "DELETE /engine/tokens/<name>", _ADMIN, "Revoke a token",
        lambda engine, request: engine.tokens.revoke(request.parts["name"]),
        Message("token revoked"), audit=Audit(AuditAction.DELETE, "token/{name}")),
]
# fmt: on
