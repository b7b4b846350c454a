"""The type `decimal`: digits in a string, so that no reader of JSON rounds them, or a number."""

import re
from decimal import Decimal

from argyll.model.values.json import Json, JsonObject, LongDecimal, as_text, number

# The exponent is as Python and Java write some of their decimals, such as 1E+2.
_DIGITS = re.compile(r"[+-]?[0-9]{1,100}(\.[0-9]{1,100})?(E[+-][0-9]{1,2})?")


def is_digits(value: Json) -> bool:
    return isinstance(value, str) and _DIGITS.fullmatch(value) is not None


def as_digits(value: Json) -> Json:
    """Whatever is no number stays as it is."""
    return as_text(value) if type(value) in (int, float, LongDecimal) else value


def as_number(value: Json, name: str) -> Json:
    """Also within the lists that `collect` and `for_each` make, whose objects have the value as `name`."""
    if isinstance(value, list):
        return [as_number(each, name) for each in value]
    if isinstance(value, dict):
        return value | {name: as_number(value[name], name)} if name in value else value
    if not is_digits(value):
        return value
    plain = f"{Decimal(value):f}"
    return number(plain) if "." in plain else int(plain)


def with_numbers(values: JsonObject, decimals: tuple[tuple[str, str], ...]) -> JsonObject:
    """Each pair is a key of `values`, and the `name` for `as_number`."""
    found = dict(values)
    for key, name in decimals:
        if key in found:
            found[key] = as_number(found[key], name)
    return found
