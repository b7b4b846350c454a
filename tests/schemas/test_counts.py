import pytest

from argyll.model.errors import Invalid
from argyll.schemas.base import read
from argyll.schemas.queries import FlowListSchema, FlowQuerySchema
from argyll.schemas.requests import RetrySchema, StartSchema
from argyll.schemas.spaces import SpaceSchema
from argyll.schemas.triggers import EventFilterSchema


def names(count):
    return [f"n{each}" for each in range(count)]


@pytest.mark.parametrize(
    ("schema", "most", "body"),
    [
        (StartSchema, 1000, lambda n: {"goals": ["a"], "tags": names(n)}),
        (StartSchema, 1000, lambda n: {"goals": ["a"], "labels": dict.fromkeys(names(n), "x")}),
        (StartSchema, 10_000, lambda n: {"goals": names(n)}),
        (StartSchema, 10_000, lambda n: {"goals": {"steps": names(n - 1), "else": ["a"]}}),
        (RetrySchema, 10_000, lambda n: {"inputs": dict.fromkeys(names(n), 1)}),
        (FlowQuerySchema, 10, lambda n: {"tags": names(n)}),
        (FlowListSchema, 100, lambda n: {"goals": names(n)}),
        (SpaceSchema, 100, lambda n: {"id": "a", "qbe": [[each] for each in names(n)]}),
        (EventFilterSchema, 1000, lambda n: {"types": ["flow_completed"], "tags": names(n)}),
    ],
)
def test_a_count_is_taken_up_to_its_limit_and_refused_past_it(schema, most, body):
    read(schema(), body(most))
    with pytest.raises(Invalid, match=f"must have at most {most:,} .*, not {most + 1:,}"):
        read(schema(), body(most + 1))
