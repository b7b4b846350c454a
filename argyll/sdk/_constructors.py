"""The definitions that have no function and are no wait or sub-flow, made from typed arguments.

Durations are seconds, scripts are Argyll Expressions, and a secret is given by the name of its variable.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Literal, Required, TypeAlias, TypedDict, Unpack

from argyll.model.definitions.headers import is_secret_reference
from argyll.model.definitions.templates import placeholders
from argyll.model.errors import Invalid
from argyll.model.values.json import JsonObject
from argyll.sdk import _options
from argyll.sdk._client.bodies import StartOptions, Values, start_request
from argyll.sdk._converters import Slot
from argyll.sdk._definitions import Fields, _slots, check_ids, common_fields, naming
from argyll.sdk._errors import ArgyllError, DefinitionError
from argyll.sdk._options import (
    ActionOptions,
    CalledOptions,
    CommonOptions,
    Duration,
    given,
    listed,
    milliseconds,
    names,
    script,
)
from argyll.sdk._references import Definition, Goals, Reference, id_of, ids_of, with_ids
from argyll.sdk._types import decimals_as_numbers, json_text, to_json

Scheme: TypeAlias = Literal["standard", "stripe", "slack", "github", "shopify", "token"]
EventType: TypeAlias = Literal["flow_completed", "flow_failed", "attention_needed", "flow_overdue"]


class HttpAction(ActionOptions, total=False):
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"]
    request: str
    response: str
    max_follows: int


class HttpUndo(HttpAction, total=False):
    url: Required[str]
    takes: str | Sequence[str]
    when: Literal["succeeded", "attempted"]


class HttpOptions(CalledOptions, HttpAction, total=False):
    headers: Mapping[str, str]
    health: str


class OAuth2(TypedDict, total=False):
    token_url: Required[str]
    client_id: Required[str]
    client_secret: Required[str]
    scope: str
    style: Literal["basic", "body"]
    params: Mapping[str, str]
    renew_on: Sequence[int]


def http_step(
    id: str,
    url: str,
    *,
    inputs: Fields = (),
    outputs: Fields = (),
    undo: str | HttpUndo | None = None,
    **options: Unpack[HttpOptions],
) -> JsonObject:
    """A Step that calls any HTTP API. A `{placeholder}` in the URL is an input.

    `undo` is the URL that undoes it, or a dict with that `url` and the compensation's own options. It
    is sent the outputs, or the inputs and outputs that `takes` names.
    """
    with naming(f"http_step {id}"):
        _options.check(options := with_ids(options), HttpOptions)
        taken = dict.fromkeys(_placeholders(url), Slot("any")) | _slots(inputs, "inputs")
        gives = _slots(outputs, "outputs")
        http = given(**{name: options.get(name) for name in ("connection", "headers", "health")})
        http["invoke"] = _action(url, options)
        work, compensated = _options.work_config(options), []
        if undo is not None:
            _options.check(undo := {"url": undo} if isinstance(undo, str) else undo, HttpUndo)
            if "url" not in undo:
                raise DefinitionError("undo= needs a url")
            if handling := _options.handling(options):
                raise DefinitionError(f"it is {handling}, and {handling} work is never undone")
            has_body = "request" in undo or undo.get("method") not in ("GET", "DELETE")
            compensated = [*names(undo.get("takes", gives if has_body else ())), *_placeholders(undo["url"])]
            if unknown := {*compensated} - {*taken, *gives}:
                raise DefinitionError(
                    f"undo= names {min(unknown)!r}, and its inputs and outputs are: {listed(taken | gives)}"
                )
            http["compensate"] = _action(undo["url"], undo) | given(when=undo.get("when"))
            work |= given(compensate=_options.retry_config(undo) or None)
        fields = common_fields(id, taken, gives, options, compensated)
        return fields | given(
            type="service",
            http=http,
            handling="compensated" if undo else None,
            work_config=fields.get("work_config", {}) | work or None,
        )


def script_step(
    id: str,
    script: str,
    *,
    inputs: Fields = (),
    outputs: Fields = (),
    language: Literal["argyll", "ale", "lua", "jpath"] = "argyll",
    **options: Unpack[CommonOptions],
) -> JsonObject:
    """A Step that the engine works out by itself. The script gives an object with the outputs."""
    with naming(f"script_step {id}"):
        _options.check(options := with_ids(options), CommonOptions)
        fields = common_fields(id, _slots(inputs, "inputs"), _slots(outputs, "outputs"), options)
        return fields | {"type": "script", "script": {"language": language, "script": script}}


def space(
    id: str,
    *tags: str | Sequence[str],
    selector: str | None = None,
    name: str | None = None,
    description: str | None = None,
) -> Definition:
    """The Steps that have any of these tags, or all those of a list; or those that `selector` accepts."""
    with naming(f"space {id}"):
        if bool(tags) == (selector is not None):
            raise DefinitionError("it needs either tags or selector=, and not both")
        chosen = given(qbe=[names(each) for each in tags] or None, selector=script(selector))
        return _made("spaces", id, **chosen, name=name, description=description)


def feed(
    id: str,
    *,
    value: Any,
    attributes: str | Sequence[str],
    fold: str,
    key: str | None = None,
    space_id: Reference | None = None,
    name: str | None = None,
    description: str | None = None,
) -> Definition:
    """A running value. It begins as `value`, and `fold` makes the next from `feed` and those outputs."""
    with naming(f"feed {id}"):
        try:
            seed = json_text(decimals_as_numbers(value))
        except (TypeError, ValueError) as error:
            raise DefinitionError(f"value= is not JSON: {error}") from None
        fields = given(value=seed, attributes=names(attributes), fold=script(fold), key=key)
        return _made("feeds", id, **fields, space_id=id_of(space_id), name=name, description=description)


def schedule(
    id: str,
    /,
    cron: str,
    goals: Goals,
    inputs: Values | None = None,
    *,
    timezone: str | None = None,
    overlap: Literal["allow", "skip", "queue"] | None = None,
    paused: bool | None = None,
    tick_input: str | None = None,
    **options: Unpack[StartOptions],
) -> Definition:
    """Starts a Flow at each tick of `cron`. It takes the options of `Client.start`, except `id`.

    `tick_input` names the input that gets the tick's time. With it, ticks that were missed are caught up.
    """
    with naming(f"schedule {id}"):
        if "id" in options:
            raise DefinitionError(
                "its own id comes first and by place, and each tick's Flow is named after it"
            )
        try:
            flow = to_json(given(**start_request(goals, inputs, options)))
        except (ArgyllError, TypeError, ValueError) as error:
            raise DefinitionError(str(error)) from None
        fields = given(timezone=timezone, overlap=overlap, paused=paused, tick_input=tick_input)
        return _made("schedules", id, cron=cron, flow=flow, **fields)


def trigger(
    id: str,
    script: str | None = None,
    *,
    webhook: Scheme | None = None,
    secret: str | None = None,
    delivery_id: str | None = None,
    events: EventType | Sequence[EventType] | None = None,
    goals: Reference | Iterable[Reference] = (),
    tags: str | Sequence[str] = (),
    outbox: str | None = None,
) -> Definition:
    """Starts a Flow or sends a signal, as `script` says, for one of three sources.

    `webhook` is a scheme, which needs `secret`. `events` may be narrowed by `goals` and `tags`. `outbox`
    names the variable that has the URL of the application's database, and needs no script.
    """
    with naming(f"trigger {id}"):
        sources: JsonObject = {}
        if webhook is not None:
            signed_with = secret_reference(secret, "secret")
            sources["webhook"] = given(
                scheme=webhook, secret=signed_with, delivery_id=_options.script(delivery_id)
            )
        elif secret or delivery_id:
            raise DefinitionError("secret= and delivery_id= go with webhook=")
        narrowed = given(goals=ids_of(goals) or None, tags=names(tags) or None)
        if events is not None:
            sources["events"] = {"types": names(events), **narrowed}
        elif narrowed:
            raise DefinitionError("goals= and tags= go with events=")
        if outbox is not None:
            sources["outbox"] = {"database": secret_reference(outbox, "outbox")}
        if len(sources) != 1:
            raise DefinitionError("it needs exactly one of webhook=, events= and outbox=")
        if script is None and outbox is None:
            raise DefinitionError("it needs a script, which says what to start or signal")
        return _made("triggers", id, script=_options.script(script), **sources)


def connection(
    id: str,
    base_url: str,
    *,
    headers: Mapping[str, str] | None = None,
    oauth2: OAuth2 | None = None,
    sign: str | None = None,
    idempotency_header: str | None = None,
    rate: tuple[int, Duration] | None = None,
    max_concurrency: int | None = None,
) -> Definition:
    """What all the Steps of one service share. `rate=(100, 60)` is at most 100 calls in any 60 seconds."""
    with naming(f"connection {id}"):
        fields = given(
            headers=headers, idempotency_header=idempotency_header, max_concurrency=max_concurrency
        )
        if oauth2 is not None:
            _options.check(oauth2, OAuth2)
            client_secret = secret_reference(oauth2.get("client_secret"), "client_secret")
            fields["oauth2"] = {**oauth2, "client_secret": client_secret}
        if sign is not None:
            fields["sign"] = secret_reference(sign, "sign")
        if rate is not None:
            if not (isinstance(rate, tuple | list) and len(rate) == 2):
                raise DefinitionError("rate= is a number of calls and a time in seconds, such as (100, 60)")
            fields["rate"] = {"limit": rate[0], "per": milliseconds(rate[1], "rate")}
        return _made("connections", id, base_url=base_url, **fields)


def secret_reference(variable: str | None, option: str) -> str:
    """The error doesn't quote it, since it may be the secret itself."""
    for reference in (f"${{{variable}}}", str(variable)):
        if is_secret_reference(reference):
            return reference
    raise DefinitionError(f"{option} must be the name of a variable, such as ARGYLL_SECRET_SHOP")


def _made(kind: str, id: str, **fields: Any) -> Definition:
    check_ids(id)
    return Definition.of(kind, given(id=id, **fields))


def _action(url: str, options: HttpAction) -> JsonObject:
    return _options.action(options) | given(
        endpoint=url,
        method=options.get("method"),
        request=script(options.get("request")),
        response=script(options.get("response")),
        max_follows=options.get("max_follows"),
    )


def _placeholders(url: str) -> Sequence[str]:
    try:
        return placeholders(url)
    except Invalid as mistake:
        raise DefinitionError(f"the URL {mistake}") from None
