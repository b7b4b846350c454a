from argyll.model.definitions.plans import FlowRequest
from argyll.model.values.digests import digest, rounded_digest
from argyll.model.values.json import loads


def test_values_that_differ_only_beyond_a_float_have_different_digests():
    texts = [
        "[0.1,0.1]",
        "[0.1,0.100000000000000001]",
        "[0.100000000000000001,0.1]",
        "[0.1,0.100000000000000002]",
    ]
    requests = [FlowRequest((("a",),), {"n": loads(text)}) for text in texts]
    assert len({digest(each) for each in requests}) == 4
    assert {rounded_digest(each) for each in requests} == {digest(requests[0])}


def test_the_spelling_of_a_long_decimal_does_not_change_its_digest():
    assert digest(loads('{"a":1e-400,"b":1}')) == digest(loads('{"b":1,"a":0.100E-399}'))
