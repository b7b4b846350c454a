import pytest

from argyll.model.errors import Invalid
from argyll.schemas.base import read
from argyll.schemas.fields import rfc3339
from argyll.schemas.requests import StartSchema


def start(**fields):
    return read(StartSchema(), {"goals": ["a"]} | fields)


def test_init_holds_lists_and_inputs_hold_single_values():
    request = start(
        init={"many": [1, 2], "none": [], "bare": None}, inputs={"list": [1, 2], "null": None}
    ).request
    assert request.init == {"many": [1, 2], "none": [], "bare": [None], "list": [[1, 2]], "null": [None]}


def test_both_forms_of_goals_mean_the_same():
    assert start(goals={"steps": ["b", "a", "b"], "else": ["c"]}).request.goals == (("b", "a"), ("c",))
    assert start(goals={"steps": ["a"], "else": None}) == start(goals=["a"])


def test_a_long_chain_of_fallbacks_loads():
    goals = ["last"]
    for _ in range(250):
        goals = {"steps": ["a"], "else": goals}
    assert len(start(goals=goals).request.goals) == 251


def test_labels_join_the_tags():
    assert start(tags=["z"], labels={"k": "v"}).request.tags == ("k:v", "z")


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"goals": None}, "goals: is required"),
        ({"goals": "a"}, "goals: must be a list of Step ids"),
        ({"goals": {"steps": ["a"], "else": {"step": ["b"]}}}, "goals.else.step: unknown field"),
        ({"goals": {"steps": ["a"], "else": []}}, "goals.else: must not be empty"),
        ({"init": {"x": [1]}, "inputs": {"x": 1}}, "inputs.x: is also in init"),
        ({"init": []}, "init: must be an object"),
        ({"id": "a:b"}, "id: 'a:b' is not valid"),
    ],
)
def test_a_bad_start_is_refused_at_the_field_that_is_wrong(fields, message):
    with pytest.raises(Invalid) as caught:
        start(**fields)
    assert str(caught.value).startswith(message)


def test_instants_keep_their_milliseconds():
    assert [rfc3339(0), rfc3339(1_800_000_000_007)] == [
        "1970-01-01T00:00:00.000Z",
        "2027-01-15T08:00:00.007Z",
    ]
