"""The OpenAPI document, made from the table of operations and their schemas."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from marshmallow import Schema
from werkzeug.http import HTTP_STATUS_CODES

from argyll import __version__
from argyll.api.operation import Operation
from argyll.model.values.json import JsonObject
from argyll.schemas.answers import ERROR
from argyll.schemas.fields import Plain

_PATH_PART = re.compile(r"<(\w+)>")
_JSON = "application/json"


def document(sections: Mapping[str, Iterable[Operation]], prefix: str = "") -> JsonObject:
    """`prefix` is that of a namespace's routes."""
    plugin = MarshmallowPlugin()
    servers: JsonObject = {"servers": [{"url": prefix}]} if prefix else {}
    spec = APISpec("Argyll", __version__, "3.1.0", [plugin], **servers)
    converter: Any = plugin.converter
    converter.add_attribute_function(_own_fields)
    spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    for tag, operations in sections.items():
        for operation in operations:
            if operation.summary:
                described = {operation.method.lower(): _describe(tag, operation)}
                spec.path(_PATH_PART.sub(r"{\1}", operation.path), operations=described)
    return spec.to_dict()


def _own_fields(converter: Any, field: Any, **_: Any) -> JsonObject:
    schema: JsonObject = field.json_schema(converter.field2property) if isinstance(field, Plain) else {}
    return schema


def _describe(tag: str, operation: Operation) -> JsonObject:
    parameters: list[JsonObject] = [
        {"in": "path", "name": part, "required": True, "schema": {"type": "string", "minLength": 1}}
        for part in _PATH_PART.findall(operation.path)
    ]
    if operation.query:
        parameters.append({"in": "query", "schema": type(operation.query)})
    answers: dict[int, Schema | str] = dict.fromkeys(_refusals(operation), ERROR)
    answers |= dict.fromkeys((operation.status, *operation.also_with), operation.answer)
    described: JsonObject = {
        "operationId": operation.name,
        "tags": [tag],
        "summary": operation.summary,
        "description": f"Needs the role {operation.role.name.lower()}."
        if operation.role
        else "Needs no token.",
        "security": [{"token": []}] if operation.role else [],
        "parameters": parameters,
        "responses": {str(status): _response(status, answer) for status, answer in sorted(answers.items())},
    }
    if operation.body:
        described["requestBody"] = {"required": not operation.body_optional, **_content(operation.body)}
    elif operation.raw_bodies:
        described["requestBody"] = {
            "content": {each: {"schema": {"type": "object"}} for each in operation.raw_bodies}
        }
    return described


def _refusals(operation: Operation) -> set[int]:
    has_body = operation.body or operation.raw_bodies
    implied = {
        400: has_body or operation.query or operation.refuses_any_query,
        401: operation.role,
        403: True,
        404: _PATH_PART.search(operation.path),
        408: has_body,
        413: has_body,
        503: True,
    }
    return {status for status, applies in implied.items() if applies}.union(operation.refusals)


def _response(status: int, answer: Schema | str) -> JsonObject:
    return {"description": HTTP_STATUS_CODES[status], **_content(answer)}


def _content(form: Schema | str) -> JsonObject:
    if isinstance(form, str):
        return {"content": {form.partition(";")[0]: {}}} if form else {}
    return {"content": {_JSON: {"schema": type(form)}}}
