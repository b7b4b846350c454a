import re

import pytest

from argyll.model.definitions.scripts import Script, ScriptError, Site, Use
from argyll.model.limits import MIB, Limits
from argyll.scripts import Scripts

scripts = Scripts(Limits(script_ms=500, script_memory_bytes=8 * MIB))
in_both = pytest.mark.parametrize("language", ["argyll", "lua"])


def run(language, text, /, **values):
    return scripts.evaluate(Site(Script(language, text), Use.STEP, tuple(values)), values)


def call(language, text, /, **values):
    if language == "lua":
        text = "return " + re.sub(r"(Time|Json)\(", lambda found: f"_{found[0].lower()}", text)
    return run(language, text, **values)


@in_both
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ('parseTime("1970-01-01T01:00:01.5+01:00")', 1500),
        ("formatTime(1500)", "1970-01-01T00:00:01.500Z"),
        ('formatTime("2027-07-01T10:00:00Z", "Europe/Paris")', "2027-07-01T12:00:00+02:00"),
        ('shiftTime("2027-03-01T10:00:00Z", "-P3D")', "2027-02-26T10:00:00Z"),
        ('shiftTime("2028-01-31T10:00:00-05:00", "P1M")', "2028-02-29T10:00:00-05:00"),
        ('shiftTime("2027-03-27T10:00:00+01:00[Europe/Paris]", "P1D")', "2027-03-28T10:00:00+02:00"),
        ('shiftTime("2027-03-27T09:00:00Z", "PT24H", "Europe/Paris")', "2027-03-28T11:00:00+02:00"),
        ('shiftTime("2027-03-27T02:30:00+01:00", "P1D", "Europe/Paris")', "2027-03-28T03:30:00+02:00"),
        ("shiftTime(0, -1000)", "1969-12-31T23:59:59Z"),
        ("parseJson(text)", {"a": [1, None, 2.5, "é\n"], "b": [], "c": 2**60}),
    ],
)
def test_a_script_computes_times_and_reads_json(language, text, expected):
    source = f' {{"a": [1, null, 25E-1, "\\u00e9\\n"], "b": [ ], "c": {2**60}}} '
    assert call(language, text, text=source) == expected


@in_both
@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('parseTime("2027-01-01T10:00:00")', "with its offset"),
        ('parseTime("now")', "RFC 3339"),
        ('shiftTime(0, "3 days")', "ISO 8601 duration"),
        ('shiftTime(0, "P9000Y")', "years 1 to 9999"),
        ("formatTime(1e300)", "years 1 to 9999"),
        ('formatTime(0, "localtime")', "IANA name"),
        ("parseTime({})", "string"),
        ('parseJson("{a")', "not valid JSON"),
        ('parseJson("NaN")', "not valid JSON"),
        ("parseJson(deep)", "nested"),
        ("parseJson(wide)", "memory"),
    ],
)
def test_what_is_no_time_or_json_is_an_error_that_says_why(language, text, problem):
    with pytest.raises(ScriptError, match=problem):
        call(language, text, deep="[" * 20_000, wide="[" + "[]," * 100_000 + "1]")


def test_an_input_keeps_its_name_beside_a_function():
    assert run("argyll", "parseTime(parseTime) + 1", parseTime=5) == 6


def test_lua_sorts_by_time_and_stays_within_its_limits():
    by_time = "table.sort(at, function(a, b) return parse_time(a) < parse_time(b) end) return at"
    assert run("lua", by_time, at=[2, "1970-01-01T00:00:00Z"]) == ["1970-01-01T00:00:00Z", 2]
    with pytest.raises(ScriptError, match="time limit"):
        run("lua", "while true do pcall(parse_time, 0) end")
    with pytest.raises(ScriptError, match="memory"):
        run("lua", "local t = {} while true do t[#t + 1] = parse_json(s) end", s=f'"{"a" * 500_000}"')
