"""Large values in stored texts."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argyll.model.errors import Stale
from argyll.model.flows.state import CarryOver, Head, Item, Kept
from argyll.model.values.json import dumps, number
from argyll.store.forms.flows import StoredFlow
from argyll.store.forms.large_values import LARGE_BYTES, Packer, Unpacker
from argyll.store.forms.structs import encode, from_json

LARGE = "x" * LARGE_BYTES
LIKE_A_REFERENCE = Packer().pack({"doc": LARGE})

LEAVES = st.sampled_from(
    [
        None,
        7,
        number("12345678901234567.89"),
        "\0\ud800\t\n",
        LIKE_A_REFERENCE,
        LARGE,
        "☃" * LARGE_BYTES,
        "y" * (LARGE_BYTES // 2),
        list(range(5000)),
        {str(n): LARGE[:200] for n in range(200)},
    ]
)
KEYS = st.sampled_from(["a", "0", "", "[", "é\0", "outputs"])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=12)


def reader(records):
    return Unpacker(lambda names: map(records.get, names))


@given(VALUES, VALUES)
def test_whatever_is_packed_reads_back_the_same_to_the_byte(first, second):
    packer = Packer()
    records = [
        {"b": first, "a": second},
        [second],
        Item("token", "step", elements={"a": first}, outputs={"b": second, "a": first}),
        CarryOver(Kept({"a": first}, {"a": second}), handed_to="retry"),
    ]

    texts = [packer.pack(record) for record in records]

    unpacker = reader(packer.records)
    for record, text in zip(records, texts, strict=True):
        assert encode(from_json(unpacker.unpack(text), type(record))) == encode(record)
    assert all(text.isascii() and text.isprintable() for text in [*texts, *packer.records.values()])


@pytest.mark.parametrize("make", [lambda: "x" * 10**5, lambda: list(range(10**4)), lambda: [LARGE[9:]] * 9])
def test_equal_values_come_to_one_record_wherever_they_are_and_are_read_as_one(make):
    packers = [Packer(), Packer()]
    texts = [packers[0].pack({"doc": make()}), packers[1].pack([["started", {"init": {"other": [make()]}}]])]

    assert list(packers[0].records.values()) == list(packers[1].records.values()) == [dumps(make())]
    assert max(map(len, texts)) < 200
    first, [[_, second]] = map(reader(packers[0].records).unpack, texts)
    assert first["doc"] is second["init"]["other"][0]


def test_a_value_that_has_gone_with_its_flow_is_never_read_as_null():
    with pytest.raises(Stale):
        reader({}).unpack(LIKE_A_REFERENCE)


def test_only_a_large_value_gets_a_record_of_its_own_and_only_once():
    flow = StoredFlow(Head("id", "plan", "seed", 0, 0))
    many_small = {str(n): "x" * 1000 for n in range(50)}

    assert flow.stage({"a": many_small}) == {"a": dumps(many_small)}
    assert len(flow.stage({"b": {"doc": LARGE}})) == 2
    assert flow.stage({"c": [LARGE]}).keys() == {"c"}
