"""The reference on request and response scripts."""

import re

from argyll.model.calls.shaping import read_request
from argyll.testing import Response, Sandbox
from tests.docs.pages import ROOT, blocks
from tests.support.definitions import script

REFERENCE = ROOT / "docs/reference/http.md"


def test_the_reference_s_step_finds_a_customer_or_none():
    exec(*blocks(REFERENCE, "python"), example := {})
    engine = Sandbox(example["find"])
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
