import pytest

from tests.support.definitions import required, script, total

GIVE = script("give", "{gift: n}", needs=["n"], gives=["gift"], attributes={"who": required(for_each=True)})
ODD_KEYS = ["17", "a", "a\0", "a/b:c é%+&#", "a\ud800", "a" + "\U0001f375" * 499, "b"]


@pytest.fixture
def fund(api):
    id = api.unique("fund")
    api.register(GIVE, feeds=[total(id, "gift", key="who")])
    return id


def state(api, fund, **query):
    return api.read(f"/engine/feeds/{fund}", **query)["state"]


def events(api, fund, **query):
    return api.read(f"/engine/feeds/{fund}/events", **query)["events"]


def listed(api, fund, **query):
    page = api.read(f"/engine/feeds/{fund}/values", **query)
    assert (page["count"], page["has_more"]) == (len(page["values"]), "next_cursor" in page)
    rest = listed(api, fund, **query | {"cursor": page["next_cursor"]}) if page["has_more"] else []
    return [(each["key"], each["value"]) for each in page["values"]] + rest


def reader(fund, key="who"):
    feed = {"role": "feed", "feed": {"id": fund, "key": key}}
    return script("look", "{seen: sum}", needs=["who"], gives=["seen"], attributes={"sum": feed})


def test_any_text_is_a_key_with_a_value_and_events_of_its_own(api, fund):
    api.register(reader(fund))
    api.run("give", who=[*reversed(ODD_KEYS), 17], n=2)
    values = [(key, 4 if key == "17" else 2) for key in ODD_KEYS]

    assert listed(api, fund, limit=2) == values
    assert listed(api, fund, limit=1, prefix="a") == values[1:-1]
    assert "value" not in state(api, fund)
    assert (state(api, fund, key="nobody")["value"], events(api, fund, key="nobody")) == (0, [])
    for key, value in values:
        assert api.run("look", who=key)["feeds"] == {fund: {key: value}}
        if "\ud800" not in key:  # which no URL can hold
            found, last = state(api, fund, key=key), events(api, fund, key=key)[-1]
            assert (
                (found["key"], found["value"]) == (last["data"]["key"], last["data"]["value"]) == (key, value)
            )
            assert last["aggregate_id"] == ["feed", f"{fund}:{found['version']}:{key}"]


def test_a_fold_that_changes_nothing_leaves_no_key_behind(api, fund):
    api.run("give", who=["ann"], n=0)
    assert listed(api, fund) == []


def test_a_failed_fold_is_among_the_events_of_its_key_or_else_of_the_feed(api, fund):
    api.run("give", who=["ann", None], n=[])
    [own], [keyless] = events(api, fund, key="ann"), events(api, fund)
    assert (own["type"], own["data"]["key"], keyless["type"]) == ("feed_fold_failed", "ann", own["type"])
    assert "the key 'who' must be text or an integer" in keyless["data"]["error"]


def test_keep_goes_on_for_every_key_and_mends_the_folds_that_failed(api, fund):
    api.run("give", who=["ann"], n=1)
    failed = api.run("give", who=["ann", "bob"], n="2")
    assert [each["kind"] for each in failed["attention"]] == ["not_folded"] * 2
    assert failed["id"] in [each["id"] for each in api.read("/engine/flows", attention="true")["flows"]]

    mended = {"feeds": [total(fund, "gift", "feed + number(gift)", key="who") | {"value": "10"}]}
    assert api.post("/engine/apply", mended).status_code == 409
    assert api.post("/engine/apply?feeds=keep", mended).ok
    answers = [api.post(f"/engine/flows/{failed['id']}/resolve", {"action": "fold"}).json() for _ in "12"]

    assert [each["resolved"] for each in answers] == [2, 0]
    assert (listed(api, fund), state(api, fund, key="eve")["value"]) == ([("ann", 3), ("bob", 2)], 10)
    assert failed["id"] not in [each["id"] for each in api.read("/engine/flows", attention="true")["flows"]]


def test_a_key_is_forgotten_in_every_version(api, fund):
    api.run("give", who=["ann", "bob"], n=1)
    [warning] = api.put(f"/engine/feeds/{fund}", total(fund, "gift", "gift + feed", key="who")).json()[
        "warnings"
    ]
    assert "loses the values of all its keys" in warning["text"]
    api.run("give", who=["ann"], n=5)

    assert api.delete(f"/engine/feeds/{fund}/values", params={"key": "ann"}).ok

    assert (listed(api, fund), events(api, fund, key="ann")) == ([], [])
    assert "warnings" not in api.put(f"/engine/feeds/{fund}", total(fund, "gift", key="who")).json()
    assert listed(api, fund) == [("bob", 1)]
    api.run("give", who=["ann"], n=2)
    assert [(each["sequence"], each["data"]["value"]) for each in events(api, fund, key="ann")] == [(0, 2)]


def test_the_last_event_of_a_key_has_its_large_value(api, fund):
    api.register(feeds=[total(fund, "gift", "gift", key="who")])
    api.run("give", who=["ann"], n="x" * 20_000)
    assert events(api, fund, key="ann")[0]["data"]["value"] == "x" * 20_000


def test_a_bad_request_is_told_why(api, fund):
    api.register(feeds=[total("plain", "gift")])
    for request, problem in {
        f"GET {fund}?key=": "key: a key is 1 to 500 characters",
        f"GET {fund}/events?key={'x' * 501}": "key: a key is 1 to 500 characters",
        f"GET {fund}/values?cursor=é": "cursor: is not one",
        f"DELETE {fund}/values": "key: is required",
        "GET plain?key=ann": "feed 'plain' has no key",
        "GET plain/values": "feed 'plain' has no key",
    }.items():
        method, path = request.split()
        response = api.request(method, f"/engine/feeds/{path}")
        assert (response.status_code, problem in response.text) == (400, True), request


def test_a_feed_and_its_readers_must_agree_on_keys(api, fund):
    api.register(reader(fund), feeds=[total("plain", "gift")])
    for bundle, problem in [
        ({"steps": [reader(fund, None)]}, "attributes.sum.feed.key: is required"),
        ({"steps": [reader("plain")]}, "attributes.sum.feed.key: does not apply"),
        ({"steps": [reader(fund, "seen")]}, "attributes.sum.feed.key: 'seen' is not a required input"),
        ({"feeds": [total(fund, "gift")]}, "is read with a key by step 'look'"),
        ({"feeds": [total(fund, "key", key="who")]}, "attributes: can't include 'key'"),
    ]:
        assert problem in api.post("/engine/apply", bundle).json()["error"]
    api.register(reader(fund, None), feeds=[total(fund, "gift")])


def test_a_key_that_a_contributor_lacks_gets_a_warning(api):
    [warning] = api.register(GIVE, feeds=[total("fund", "gift", key="whom")])["warnings"]
    assert "its key 'whom' is no input or output of step 'give'" in warning["text"]
