"""The OpenAPI document, made from the routes and the schemas that serve them."""

import re
from typing import Any

from apispec import APISpec
from apispec.ext.marshmallow import MarshmallowPlugin
from flask import Flask
from marshmallow import Schema
from werkzeug.http import HTTP_STATUS_CODES
from werkzeug.routing import Rule

from argyll import __version__
from argyll.model.values.json import JsonObject
from argyll.schemas.answers import ErrorSchema
from argyll.schemas.fields import Plain
from argyll.settings import AccessRole
from web.resource import Operation, operation_of

_PATH_PART = re.compile(r"<(?:[^<>]*:)?(\w+)>")
_JSON = "application/json"


def document(app: Flask) -> JsonObject:
    plugin = MarshmallowPlugin()
    spec = APISpec("Argyll", __version__, "3.1.0", [plugin])
    converter: Any = plugin.converter
    converter.add_attribute_function(_own_fields)
    spec.components.security_scheme("token", {"type": "http", "scheme": "bearer"})
    for rule in app.url_map.iter_rules():
        if not rule.websocket and (operation := operation_of(app.view_functions[rule.endpoint])):
            [method] = (rule.methods or set()) - {"HEAD", "OPTIONS"}
            spec.path(
                _PATH_PART.sub(r"{\1}", rule.rule), operations={method.lower(): _describe(rule, operation)}
            )
    return spec.to_dict()


def _own_fields(converter: Any, field: Any, **_: Any) -> JsonObject:
    schema: JsonObject = field.json_schema(converter.field2property) if isinstance(field, Plain) else {}
    return schema


def _describe(rule: Rule, operation: Operation) -> JsonObject:
    tag, _, name = rule.endpoint.partition(".")
    parameters: list[JsonObject] = [
        {"in": "path", "name": part, "required": True, "schema": {"type": "string", "minLength": 1}}
        for part in _PATH_PART.findall(rule.rule)
    ]
    if operation.query:
        parameters.append({"in": "query", "schema": type(operation.query)})
    answers: dict[int, Schema | str] = dict.fromkeys(_refusals(rule, operation), ErrorSchema())
    answers |= dict.fromkeys((operation.status, *operation.also_with), operation.answer)
    described: JsonObject = {
        "operationId": name,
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


def _refusals(rule: Rule, operation: Operation) -> set[int]:
    has_body = operation.body or operation.raw_bodies
    implied = {
        400: has_body or operation.query or operation.role is AccessRole.ADMIN,
        401: operation.role,
        403: True,
        404: rule.arguments,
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
