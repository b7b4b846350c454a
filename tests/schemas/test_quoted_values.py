import pytest
from marshmallow import ValidationError

from argyll.model.definitions.waits import duration
from argyll.model.errors import Invalid
from argyll.schemas.fields import Flag, Text, Whole


@pytest.mark.parametrize(
    ("field", "value", "advice"),
    [
        (Whole(), "5000", "remove its quotes"),
        (Flag(), "true", "remove its quotes"),
        (Text(), 1.5, "in quotes"),
    ],
)
def test_a_value_that_is_wrong_only_in_its_quotes_is_told_so(field, value, advice):
    with pytest.raises(ValidationError, match=advice):
        field.deserialize(value)


def test_a_quoted_number_is_no_duration():
    with pytest.raises(Invalid, match="without quotes"):
        duration("5000")
