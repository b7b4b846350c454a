"""The query for the overview."""

from argyll.schemas.base import Shape
from argyll.schemas.queries import Digits

_DAY = 86_400_000


class OverviewQuerySchema(Shape):
    stride = Digits("The length of a period in milliseconds; an hour by default", least=1000, most=31 * _DAY)
    periods = Digits("How many periods, up to the present; 24 by default", least=1, most=200)
