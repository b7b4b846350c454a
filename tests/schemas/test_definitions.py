from copy import deepcopy

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from argyll.model.definitions.catalog import Kind
from argyll.model.definitions.steps import Handling, HttpAction, Mode
from argyll.model.errors import Invalid
from argyll.model.limits import Limits
from argyll.model.values.digests import digest
from argyll.model.values.json import dumps, parse
from argyll.schemas.base import read
from argyll.schemas.definitions import BundleSchema, dump, load

LUA = {"language": "lua", "script": "return true"}
URL = "http://shop.example/x"
PLAIN = {"id": "a", "type": "service", "http": {"invoke": {"endpoint": URL}}}
FEED = {"id": "f", "value": "0", "attributes": ["x"], "fold": LUA}
SCHEDULE = {"id": "s", "cron": "0 6 * * *", "flow": {"goals": ["a"]}}
GOALS = {"steps": ["b", "a"], "else": {"steps": ["c"]}}
FULL = [
    (
        Kind.STEP,
        {
            "id": "a",
            "name": "A",
            "description": "All of it",
            "type": "service",
            "tags": ["x", "y"],
            "handling": "compensated",
            "predicate": LUA,
            "attributes": {
                "a": {
                    "role": "required",
                    "type": "array",
                    "required": {"collect": "all", "match": LUA, "for_each": True, "mapping": {"name": "n"}},
                },
                "b": {"role": "optional", "type": "any", "optional": {"default": "null", "deadline": 5}},
                "c": {"role": "const", "type": "any", "const": {"value": '{"z":1,"a":18446744073709551617}'}},
                "d": {"role": "meta", "type": "string", "meta": {"key": "flow_id"}},
                "e": {"role": "feed", "type": "any", "feed": {"id": "f"}},
                "f": {
                    "role": "output",
                    "type": "any",
                    "compensated": True,
                    "output": {"mapping": {"script": LUA}},
                },
            },
            "http": {
                "invoke": {"endpoint": URL + "/{n}", "method": "PUT", "mode": "async", "timeout": 9},
                "compensate": {
                    "endpoint": URL + "?f={f}",
                    "method": "POST",
                    "mode": "sync",
                    "envelope": True,
                },
                "health": URL,
                "headers": {"X-Key": "${ARGYLL_SECRET_KEY}"},
            },
            "work_config": {
                "max_retries": 0,
                "init_backoff": 0,
                "max_backoff": 0,
                "backoff_type": "linear",
                "parallelism": 2,
                "memo_ttl": 1,
                "retry_on": [409, 429],
                "max_concurrency": 3,
            },
        },
    ),
    (
        Kind.STEP,
        {"id": "a", "name": "a", "type": "flow", "tags": [], "attributes": {}, "handling": "standard"}
        | {"flow": {"goals": GOALS, "space_id": "s"}},
    ),
    (Kind.SPACE, {"id": "s", "name": "S", "qbe": [["a", "b"], ["c"]]}),
    (Kind.SPACE, {"id": "s", "name": "S", "selector": LUA}),
    (Kind.FEED, FEED | {"name": "F", "attributes": ["y", "x"], "space_id": "s"}),
    (
        Kind.SCHEDULE,
        SCHEDULE
        | {"timezone": "Asia/Tokyo", "paused": True}
        | {"flow": {"goals": GOALS, "init": {"x": [None], "y": []}, "space_id": "s", "tags": ["t"]}},
    ),
]

json_values = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=6),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3),
    max_leaves=4,
)


def step(**changes):
    return load(Kind.STEP, PLAIN | changes)


def attribute(role, **block):
    return {"attributes": {"x": {"role": role, role: block}}}


def invoke(**fields):
    return {"http": {"invoke": {"endpoint": URL} | fields}}


def refusal(kind, json):
    with pytest.raises(Invalid) as caught:
        load(kind, json)
    return str(caught.value)


def places(json):
    for key in json if isinstance(json, dict) else range(len(json)):
        yield json, key
        if isinstance(json[key], dict | list):
            yield from places(json[key])


@pytest.mark.parametrize(("kind", "json"), FULL)
def test_every_field_comes_back_as_it_was_sent(kind, json):
    assert dump(load(kind, json)) == json


@settings(max_examples=500)
@given(st.sampled_from(FULL), st.integers(0, 999), json_values)
def test_any_value_in_any_place_is_refused_or_loads_back_equal(example, choice, value):
    kind, json = deepcopy(example)
    holder, key = (found := list(places(json)))[choice % len(found)]
    holder[key] = value
    sent = deepcopy(json)
    try:
        definition = load(kind, json)
    except Invalid:
        return
    assert digest(load(kind, parse(dumps(dump(definition)), 100))) == digest(definition)
    assert json == sent


def test_defaults_nulls_and_order_make_no_difference():
    spelled_out = step(
        name="a",
        description=None,
        tags=["y", "x", "y"],
        handling="standard",
        work_config={"parallelism": 1.0, "max_retries": None},
        **invoke(method="POST", mode="sync", timeout=0),
    )
    assert digest(spelled_out) == digest(step(tags=["x", "y"]))
    in_utc = SCHEDULE | {"timezone": "utc".upper(), "paused": False, "cron": " 0  6 * * *"}
    assert digest(load(Kind.SCHEDULE, in_utc)) == digest(load(Kind.SCHEDULE, SCHEDULE))


@pytest.mark.parametrize(
    ("sent", "text"),
    [(" [1, 2] ", "[1,2]"), ([1, 2], "[1,2]"), (False, "false"), ('"é"', '"\\u00e9"'), (None, "null")],
)
def test_a_literal_is_json_text_or_the_value_itself(sent, text):
    assert step(**attribute("const", value=sent)).attributes[0].literal == text
    assert load(Kind.FEED, FEED | {"value": sent}).seed == text


def test_a_null_default_is_no_default():
    assert step(**attribute("optional", default=None)).attributes[0].literal is None


def test_a_literal_obeys_the_depth_limit():
    with pytest.raises(Invalid, match="value: is nested deeper than 2"):
        load(Kind.FEED, FEED | {"value": "[[[]]]"}, Limits(json_depth=2))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"id": "a b"}, "id: 'a b' is not valid"),
        ({"id": "a\n"}, "id: "),
        ({"id": "..."}, "id: "),
        ({"id": "a" * 201}, "id: "),
        ({"handeling": "memoized"}, "handeling: unknown field; did you mean handling?"),
        (invoke(envelope=True), "http.invoke.envelope: unknown field"),
        (invoke(method="HEAD"), "http.invoke.method: must be one of GET, POST, PUT, PATCH, DELETE"),
        (invoke(timeout="5"), "http.invoke.timeout: must be a whole number"),
        (invoke(timeout=True), "http.invoke.timeout: must be a whole number"),
        (invoke(timeout=1.5), "http.invoke.timeout: must be a whole number"),
        (invoke(timeout=-1), "http.invoke.timeout: must be a whole number"),
        (invoke(timeout=10**400), "http.invoke.timeout: must be a whole number"),
        (invoke(endpoint="ftp://shop.example"), "http.invoke.endpoint: "),
        (invoke(endpoint=URL + "/{x}") | attribute("optional"), "http.invoke.endpoint: the placeholder {x}"),
        (invoke(endpoint=URL + "/{x}") | attribute("required", collect="none"), "http.invoke.endpoint: "),
        (
            invoke(endpoint=URL + "/{x}") | attribute("required", mapping={"name": "y"}),
            "http.invoke.endpoint: ",
        ),
        ({"http": PLAIN["http"] | {"health": URL + "/{x}"}}, "http.health: "),
        ({"http": PLAIN["http"] | {"headers": {"A": "1\r\nB: 2"}}}, "http.headers: "),
        (
            {"http": PLAIN["http"] | {"headers": {"A": "1", "a": "2"}}},
            "http.headers: the header a is given twice",
        ),
        ({"http": PLAIN["http"] | {"compensate": {"endpoint": URL}}}, "http.compensate: needs the handling"),
        (
            {"handling": "compensated", "http": PLAIN["http"] | {"compensate": {"endpoint": URL + "/{x}"}}}
            | attribute("output"),
            "http.compensate.endpoint: the placeholder {x}",
        ),
        ({"handling": "compensated"}, "handling: compensated needs"),
        ({"attributes": {"x": {"role": "output", "compensated": True}}}, "attributes.x.compensated: "),
        ({"script": LUA}, "script: belongs to a script Step"),
        ({"http": None}, "http: is required"),
        ({"type": "script", "http": None, "script": LUA | {"language": "jpath"}}, "script.language: "),
        ({"type": "flow", "http": None, "flow": {"goals": []}}, "flow.goals: must not be empty"),
        ({"attributes": {"": {"role": "output"}}}, 'attributes."": a name is 1 to 200'),
        ({"attributes": {"x": {"role": "output", "required": {}}}}, "attributes.x.required: is the block of"),
        ({"attributes": {"x": {"role": "const"}}}, "attributes.x.const.value: is required"),
        (attribute("const", value="USD"), "attributes.x.const.value: is not valid JSON"),
        (attribute("const", value="NaN"), "attributes.x.const.value: is not valid JSON"),
        (attribute("required", default="1"), "attributes.x.required.default: unknown field"),
        (attribute("required", for_each=1), "attributes.x.required.for_each: must be true or false"),
        (attribute("output", mapping={}), "attributes.x.output.mapping: needs a name"),
        (
            {
                "attributes": {"y": {"role": "optional"}}
                | attribute("required", mapping={"name": "y"})["attributes"]
            },
            "attributes: the inputs 'x' and 'y' share",
        ),
        ({"tags": ["a", 1]}, "tags[1]: must be a string"),
        (
            {"work_config": {"init_backoff": 2, "max_backoff": 1}},
            "work_config.max_backoff: must not be below",
        ),
        ({"work_config": {"max_retries": -2}}, "work_config.max_retries: "),
        ({"work_config": {"retry_on": [200]}}, "work_config.retry_on[0]: "),
        ({"work_config": {"backoff": 1, "init_backoff": 1}}, "work_config.backoff: is another spelling"),
        ({"memoizable": True, "http": PLAIN["http"] | {"compensate": URL}}, "memoizable: "),
        ({"type": "sync"} | invoke(mode="async"), "http.invoke.mode: contradicts"),
        ({"labels": {"a": 1}}, "labels: "),
    ],
)
def test_a_bad_step_is_refused_at_the_field_that_is_wrong(changes, message):
    assert refusal(Kind.STEP, PLAIN | changes).startswith(message)


@pytest.mark.parametrize(
    ("kind", "json", "message"),
    [
        (Kind.SPACE, [], "the body: must be an object"),
        (Kind.SPACE, {"id": "s"}, "either a selector or a qbe"),
        (Kind.SPACE, {"id": "s", "qbe": [["a"]], "selector": LUA}, "either a selector or a qbe"),
        (Kind.SPACE, {"id": "s", "qbe": ["a"]}, "qbe[0]: must be a list"),
        (Kind.FEED, FEED | {"attributes": []}, "attributes: must not be empty"),
        (Kind.FEED, FEED | {"attributes": ["x", "y", "x"]}, "'x' is listed more than once"),
        (Kind.FEED, FEED | {"attributes": ["feed"]}, "attributes: can't include 'feed'"),
        (Kind.SCHEDULE, SCHEDULE | {"cron": "* * * * * *"}, "cron: "),
        (Kind.SCHEDULE, SCHEDULE | {"timezone": "Mars/Base"}, "timezone: "),
        (Kind.SCHEDULE, SCHEDULE | {"flow": {"goals": ["a"], "id": "x"}}, "flow.id: unknown field"),
    ],
)
def test_other_bad_definitions_are_refused_by_name(kind, json, message):
    assert message in refusal(kind, json)


def test_other_spellings_give_the_same_step():
    older = {"language": "lua", "source": "return true"}
    sent = step(
        type="async",
        http={"endpoint": URL, "method": "PUT", "timeout": 5, "health_check": URL},
        memoizable=True,
        tags=["z"],
        labels={"team": "ops"},
        work_config={"backoff": 7},
        **attribute("output", mapping={"selector": older}),
    )
    assert sent == step(
        http={"invoke": {"endpoint": URL, "method": "PUT", "timeout": 5, "mode": "async"}, "health": URL},
        handling="memoized",
        tags=["team:ops", "z"],
        work_config={"init_backoff": 7},
        **attribute("output", mapping={"script": LUA}),
    )


def test_a_plain_compensate_url_takes_an_envelope_and_any_placeholder():
    sent = step(type="sync", http={"endpoint": URL, "compensate": URL + "/{x}"}, **attribute("output"))
    assert sent.handling is Handling.COMPENSATED
    assert sent.http.compensate == HttpAction(URL + "/{x}", mode=Mode.SYNC, envelope=True)


def test_what_get_adds_to_a_definition_is_dropped():
    assert load(Kind.FEED, {"feed": FEED, "state": {"value": 5}}) == load(Kind.FEED, FEED)
    assert load(Kind.SCHEDULE, SCHEDULE | {"next_run": "x", "last_error": "y"}) == load(
        Kind.SCHEDULE, SCHEDULE
    )


@pytest.mark.parametrize(
    ("bundle", "message"),
    [
        ({"steps": [PLAIN, {"id": "broken"}]}, r"steps\[1\] \(broken\).type: is required"),
        ({"feeds": [5]}, r"feeds\[0\]: must be an object"),
        ({"steps": [PLAIN, PLAIN]}, r"steps\[1\]: repeats the id 'a' of steps\[0\]"),
    ],
)
def test_a_bundle_names_the_definition_that_is_wrong(bundle, message):
    with pytest.raises(Invalid, match=message):
        read(BundleSchema(), bundle)


def test_a_flood_of_mistakes_gets_a_short_answer():
    assert len(refusal(Kind.STEP, PLAIN | {"tags": [0] * 100_000})) < 100
    assert len(refusal(Kind.STEP, PLAIN | dict.fromkeys(map(str, range(100_000)), 0))) < 200
