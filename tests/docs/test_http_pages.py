"""The pages about request and response scripts, against services that answer as the pages tell."""

import json
import re
from urllib.parse import parse_qs, urlsplit

import pytest

from argyll.model.calls.shaping import read_request
from argyll.testing import Response, Sandbox
from tests.docs import transcripts
from tests.docs.pages import ROOT, blocks
from tests.support import Reply, problem
from tests.support.definitions import script

REFERENCE = ROOT / "docs/reference/http.md"


def test_each_job_is_started_once_however_often_it_is_polled(api, service, tmp_path, monkeypatch):
    def accept(call):
        month = call.json["month"]
        patience = {"Retry-After": "600"} if month == "2029" else {}
        return Reply(202, headers={"Location": f"/jobs/{month}", **patience})

    service.route("/exports", accept)
    service.route(
        "/jobs/2030-05", {"status": "running"}, problem(503), {"status": "done", "file": "2030-05.csv"}
    )
    service.route("/jobs/1970-01", {"status": "failed", "reason": "no data for that month"})
    service.route("/jobs/2029", {"status": "done", "file": "2029.csv"})
    monkeypatch.chdir(tmp_path)
    transcripts.follow(ROOT / "docs/how-to/polling.md", api, service, tmp_path)

    assert [call.json["month"] for call in service.calls("/exports")] == ["2030-05", "1970-01", "2029"]
    assert [call.method for call in service.calls("/jobs")] == ["GET"] * 5


def test_only_the_page_that_failed_is_read_again(api, service, tmp_path, monkeypatch):
    page = ROOT / "docs/how-to/pages.md"
    [first] = map(json.loads, blocks(page, "json"))
    service.route("/invoices", first, problem(503), {"data": [{"id": "in-3"}], "next": None})
    monkeypatch.chdir(tmp_path)
    transcripts.follow(page, api, service, tmp_path)

    assert [parse_qs(urlsplit(call.path).query) for call in service.calls()] == [
        {"customer": ["Smith & Sons"], "status": ["open"]},
        *[{"customer": ["Smith & Sons"], "status": ["open"], "cursor": [first["next"]]}] * 2,
    ]


def test_the_reference_s_step_finds_a_customer_or_none(tmp_path):
    (tmp_path / "steps.yaml").write_text(*blocks(REFERENCE, "yaml"))
    engine = Sandbox(tmp_path)
    engine.stub("find-customer", Response(503), Response(200, [{"id": 7}]), Response(404))

    found = [engine.run("find-customer", {"email": "a+b@example.com"}).result for _ in range(2)]
    assert found == [{"customer": 7}, {"customer": None}]
    assert engine.calls[0].request.query == {"email": "a+b@example.com", "limit": "1"}


def test_values_are_encoded_as_the_reference_shows():
    examples = re.findall(r"^\| `(\{(?:form|query):.*)` \| `(.*)` \|$", REFERENCE.read_text(), re.MULTILINE)
    assert len(examples) == 4
    for text, encoded in examples:
        result = Sandbox(script("try", f"{{it: {text}}}", gives=["it"])).run("try").result["it"]
        shaped = read_request(result, 1000)
        assert sorted((shaped.query or shaped.body.text).split("&")) == sorted(encoded.split("&"))


@pytest.mark.parametrize("end, listed", [("succeeded", []), ("failed", ["not_undone"])])
def test_a_pending_refund_is_asked_after_until_it_ends(tmp_path, end, listed):
    (tmp_path / "steps.yaml").write_text(*blocks(ROOT / "docs/how-to/payment-api.md", "yaml"))
    engine = Sandbox(tmp_path)
    refunds = [Response(200, {"id": "re_1", "status": each}) for each in ("pending", end)]
    engine.stub("charge", Response(200, {"id": "ch_1"}), undo=refunds)
    engine.stub("ship", Response(422))

    assert [each.kind for each in engine.run("ship", {"order": "A", "cents": 1}).attention] == listed
    assert engine.calls[-1].request.url == "http://localhost:5000/v1/refunds/re_1"
