import pytest

from tests.support.definitions import code, optional, required, script, total

URL = "http://127.0.0.1:9/things"
TEXT = {"role": "output", "type": "string"}


def warned(api, *steps, **others):
    answer = api.post("/engine/apply?dry_run=true", {"steps": steps, **others})
    assert answer.status_code == 200, answer.text
    assert answer.json().get("warnings") != []
    return [f"{each['id']}: {each['text']}" for each in answer.json().get("warnings", ())]


def calling(path="", method="POST", headers=None, undo=None, **fields):
    http = {"invoke": {"endpoint": URL + path, "method": method}, "headers": headers, "compensate": undo}
    attributes = fields.pop("attributes", {"page": required()})
    handling = "compensated" if undo else "standard"
    return {
        "id": "call",
        "type": "service",
        "http": http,
        "attributes": attributes,
        "handling": handling,
        **fields,
    }


MARKED = {"page": {"role": "required", "compensated": True}}


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (calling(method="GET"), "http.invoke never sends 'page'"),
        (calling(method="DELETE", attributes={"key": {"role": "const", "const": {"value": 1}}}), "'key'"),
        (
            calling(undo={"endpoint": URL, "method": "DELETE"}, attributes=MARKED),
            "compensate never sends 'page'",
        ),
        (calling(headers={"X-Page": "hunter2 {page}"}), "X-Page has {page}"),
        (calling(headers={"Authorization": "Bearer {hunter2}"}), "Authorization has a {placeholder}"),
        (calling(headers={"content-type": "application/x-www-form-urlencoded"}), "always JSON"),
        (calling(attributes={"tip": optional(deadline=50)}), "'tip' has a deadline"),
    ],
)
def test_a_part_of_a_step_that_has_no_effect_is_warned_of(api, step, words):
    [text] = warned(api, step)
    assert text.startswith("step/call: ") and words in text and "hunter2" not in text


@pytest.mark.parametrize(
    "step",
    [
        calling(),
        calling("?p={p}", "GET", attributes={"page": required(mapping={"name": "p"})}),
        calling(method="GET", predicate=code("page > 1")),
        calling(
            method="GET", attributes={"ok": required(match=code("value")), "no": required(collect="none")}
        ),
        calling(method="GET", undo={"endpoint": URL + "/{page}", "method": "DELETE"}, attributes=MARKED),
        calling(headers={"A": "${ARGYLL_SECRET_KEY}", "B": '{"a": 1}', "C": "{f81d4fae-7dec-11d0}"}),
        calling(headers={"Content-Type": "application/vnd.api+JSON; charset=utf-8"}),
        calling(attributes={"tip": optional(default=0)}),
    ],
)
def test_an_ordinary_step_gets_no_warning(api, step):
    assert warned(api, step) == []


def test_a_deadline_is_warned_of_by_the_write_that_takes_its_last_provider(api):
    steps = script("give", gives=["tip"]), script("take", attributes={"tip": optional(deadline=50)})
    assert "warnings" not in api.register(*steps)
    [text] = warned(api, script("give"))
    assert text.startswith("step/take: ")


def test_a_new_provider_is_warned_of_once_by_each_kind_of_write(api):
    approve, kyc = script("approve", gives=["ok"]), script("kyc", gives=["ok"])
    assert warned(api, approve, kyc, script("charge", needs=["ok"])) == []
    api.register(script("charge", needs=["ok"]), script("other"))
    assert "warnings" not in api.post("/engine/steps", approve).json()
    assert warned(api, script("approve"), kyc) == []

    [expected] = warned(api, kyc)
    assert "'ok', which step 'charge' got only from step 'approve'" in expected
    [warning] = api.post("/engine/steps", kyc).json()["warnings"]
    assert f"{warning['id']}: {warning['text']}" == expected
    assert warned(api, kyc) == warned(api, kyc | {"description": "new"}) == []
    [warning] = api.put("/engine/steps/other", script("other", gives=["ok"])).json()["warnings"]
    assert warning["id"] == "step/other"


def test_a_new_provider_cannot_reach_an_input_that_names_its_own(api):
    api.register(
        script("approve", gives=["ok"]),
        script("charge", attributes={"ok": required(**{"from": ["approve"]})}),
    )
    assert warned(api, script("kyc", gives=["ok"])) == []


def test_a_feed_that_starts_again_is_warned_of_with_the_value_that_it_loses(api):
    feed = total(api.unique("sum"), "n")
    spaced, path = feed | {"fold": code("feed  +  n")}, f"/engine/feeds/{feed['id']}"
    api.register(script("give", "{n: 731}", gives=["n"]), feeds=[feed])
    assert warned(api, feeds=[spaced]) == []

    api.run("give")
    assert warned(api, feeds=[feed | {"name": "Sum"}]) == []
    [warning] = api.post("/engine/apply?feeds=reset", {"feeds": [spaced]}).json()["warnings"]
    assert "loses its value, 731, and starts again from its seed, 0" in warning["text"]
    api.run("give"), api.run("give")
    [warning] = api.put(path, feed).json()["warnings"]
    assert "loses its value, 1462, and goes back to 731" in warning["text"]
    assert "warnings" not in api.put(f"{path}?feeds=keep", spaced).json()
    assert api.feed(feed["id"]) == 731


@pytest.mark.parametrize(
    ("language", "fold", "count"),
    [
        ("argyll", "feed + (n ?? 0)", 1),
        ("argyll", "max(feed, n)", 1),
        ("argyll", "feed + n * this.other.count", 1),
        ("ale", "(+ feed n)", 1),
        ("argyll", "feed + number(n)", 0),
        ("argyll", "feed + 1", 0),
        ("argyll", "feed + ({paid: 1}?.[n] ?? 0)", 0),
        ("argyll", "feed + length(n)", 0),
        ("lua", "return feed + n", 0),
    ],
)
def test_a_fold_that_computes_with_a_string_is_warned_of(api, language, fold, count):
    feed = total("sum", "n") | {"fold": code(fold, language)}
    assert "warnings" not in api.register(script("give", gives=["n"]), feeds=[feed])
    texts = warned(api, script("give", attributes={"n": TEXT}))
    assert [text.startswith("feed/sum: ") and "number(n)" in text for text in texts] == [True] * count


def test_a_schedule_whose_start_would_be_refused_is_warned_of(api):
    def leap(**inputs):
        return {"id": "leap", "cron": "0 0 29 2 *", "flow": {"goals": ["pay"], "inputs": inputs}}

    api.register(script("pay", attributes={"zip": {"role": "required", "type": "string"}}))
    [text] = warned(api, schedules=[leap(zip=1)])
    assert "must be of type string" in text
    for _ in range(2):
        [warning] = api.post("/engine/schedules", leap(zap="1")).json()["warnings"]
        assert warning["id"] == "schedule/leap" and "missing required inputs: 'zip'" in warning["text"]
    assert warned(api, script("unrelated")) == []

    assert "warnings" not in api.register(schedules=[leap(zip="1")])
    pinning = script("pay", attributes={"zip": required(**{"from": ["find"]})})
    [text] = warned(api, script("find", gives=["zip"]), pinning)
    assert text.startswith("schedule/leap: ") and "'zip' can't be given" in text


def test_the_openapi_document_has_the_warnings(api):
    schemas = api.read("/openapi.json")["components"]["schemas"]
    for name in ("Applied", "SavedStep", "SavedSchedule"):
        assert "warnings" in schemas[name]["properties"] and "warnings" not in schemas[name]["required"]
