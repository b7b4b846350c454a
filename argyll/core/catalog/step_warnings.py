"""Parts of a Step's definition that can have no effect, or not the one that they suggest."""

import re
from collections.abc import Iterable, Iterator

from argyll.model.definitions.catalog import Catalog
from argyll.model.definitions.steps import Attribute, Http, HttpAction, Step
from argyll.model.definitions.templates import placeholders

_BRACED = re.compile(r"(?<!\$)\{([^{}]+)\}")


def step_warnings(catalog: Catalog, step: Step) -> Iterator[str]:
    if step.http:
        yield from _unsent(step, step.http)
        yield from _headers(step, step.http)
    for name, attribute in step.collected.items():
        if attribute.deadline and name not in catalog.providers:
            yield f"the input {name!r} has a deadline, but no step provides it, so it is never waited for"


def _unsent(step: Step, http: Http) -> Iterator[str]:
    undo = http.compensate
    kept_for_undo = [each for each in step.attributes if undo and (each.compensated or undo.envelope)]
    to_send = [each for each in step.inputs if each not in kept_for_undo and not _is_tested(step, each)]
    yield from _left_out("http.invoke", http.invoke, to_send)
    if undo and not undo.envelope:
        yield from _left_out("http.compensate", undo, kept_for_undo)


def _is_tested(step: Step, attribute: Attribute) -> bool:
    """Such an input decides whether the Step runs, so the service need not see it."""
    word = rf"(?<!\w){re.escape(attribute.invocation_name)}(?!\w)"
    return bool(attribute.match or (step.predicate and re.search(word, step.predicate.text)))


def _left_out(field: str, action: HttpAction, attributes: Iterable[Attribute]) -> Iterator[str]:
    if action.method.has_body or action.request or action.response:
        return
    in_url = placeholders(action.endpoint)
    if names := [repr(each.name) for each in attributes if each.invocation_name not in in_url]:
        yield (
            f"{field} never sends {', '.join(names)}: a {action.method} has no body,"
            " and only carries what its endpoint has a {placeholder} for"
        )


def _headers(step: Step, http: Http) -> Iterator[str]:
    """Never quotes a header's value, in case someone has pasted a secret into it."""
    names = {each.invocation_name for each in step.attributes} | {each.name for each in step.attributes}
    has_body = any(
        each and each.method.has_body and not each.request for each in (http.invoke, http.compensate)
    )
    for header, value in http.headers:
        if words := [each for each in _BRACED.findall(value) if each in names or each.isidentifier()]:
            which = next((f"{{{each}}}" for each in words if each in names), "a {placeholder}")
            yield f"the header {header} has {which}, which is sent as it stands: only endpoints are filled in"
        elif header.lower() == "content-type" and has_body and not _may_be_json(value):
            yield f"the header {header} names another type than JSON, but the body is always JSON"


def _may_be_json(content_type: str) -> bool:
    return "json" in content_type.partition(";")[0].lower() or "${" in content_type
