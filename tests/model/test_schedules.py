from datetime import datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from argyll.model.definitions.schedules import check_cron, check_timezone
from argyll.model.errors import Invalid
from tests.support.catalogs import request, schedule

HOUR = 3_600_000


def at(text):
    return int(datetime.fromisoformat(f"{text}Z").timestamp() * 1000)


def every(cron, timezone="UTC", **fields):
    return schedule("report", request("a"), cron, timezone=timezone, **fields)


def ticks(timed, after, until):
    found = []
    while (after := timed.next_tick(after)) <= until:
        found.append(after)
    return found


def test_a_tick_is_the_latest_from_its_own_instant_on_and_the_next_until_then():
    hourly, noon = every("0 * * * *"), at("2027-01-01T12:00")
    assert [hourly.next_tick(noon + offset) for offset in (-1, 0)] == [noon, noon + HOUR]
    assert [[*hourly.ticks(noon - HOUR, noon + offset)] for offset in (-1, 0, 1)] == [[], [noon], [noon]]


def test_a_flow_id_names_its_tick_in_utc():
    daily = every("30 9 * * *", "Asia/Tokyo")
    assert daily.flow_id(daily.next_tick(at("2027-01-01T12:00"))) == "report-20270102T0030Z"


def test_a_paused_schedule_has_no_next_run():
    assert [every("* * * * *", paused=paused).next_run(0) for paused in (False, True)] == [60_000, None]


def test_a_time_that_the_clocks_skip_ticks_at_the_end_of_the_gap():
    nightly = every("30 2 * * *", "America/New_York")
    assert nightly.next_tick(at("2027-03-14T00:00")) == at("2027-03-14T07:00")
    assert [*nightly.ticks(at("2027-03-14T00:00"), at("2027-03-14T07:00"))] == [at("2027-03-14T07:00")]


def test_a_time_that_comes_twice_ticks_once_and_an_hourly_line_goes_on():
    night = at("2027-11-07T04:00"), at("2027-11-07T08:00")
    assert ticks(every("30 1 * * *", "America/New_York"), *night) == [at("2027-11-07T05:30")]
    assert len(ticks(every("30 * * * *", "America/New_York"), *night)) == 4


CHANGES = [
    ("America/New_York", "2027-03-14T07:00"),
    ("America/New_York", "2027-11-07T06:00"),
    ("America/Santiago", "2027-09-05T04:00"),
    ("America/Santiago", "2027-04-04T03:00"),
    ("Australia/Lord_Howe", "2027-04-03T15:00"),
    ("Australia/Lord_Howe", "2027-10-02T15:30"),
]
LINES = ["30 1 * * *", "15,45 2 * * *", "0 0 * * *", "30 23 * * *", "*/20 * * * *", "*/30 0-2 * * *"]


@given(st.sampled_from(CHANGES), st.sampled_from(LINES), st.integers(-120, 180))
def test_the_ticks_around_a_change_of_the_clocks_are_the_same_from_any_instant(change, line, minutes):
    timed, now = every(line, change[0]), at(change[1]) + minutes * 60_000
    all_ticks = ticks(timed, now - 50 * HOUR, now + 50 * HOUR)
    assert [*timed.ticks(now - 50 * HOUR, now), *timed.ticks(now, now + 50 * HOUR)] == all_ticks
    assert timed.next_tick(now) == min(tick for tick in all_ticks if tick > now)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("", "five fields"),
        ("0 0 0 * * *", "five fields"),
        ("60 * * * *", "bad minute"),
        ("0 0 31 2 *", "bad day-of-month"),
        ("0 0 */31 * 1#5", "never comes"),
        ("@reboot", "not one of the nicknames @hourly"),
        ("@every 5m", "not one of the nicknames"),
        ("CRON_TZ=Europe/Oslo 0 9 * * *", "the field timezone"),
        ("0 9 * * 8-1", "bad day-of-week"),
        ("0 9 * * FRI-MON/0", "bad day-of-week"),
        ("0 9 * * MONKEY", "bad day-of-week"),
        ("0 9 * 11-0 *", "bad month"),
        ("0 24-2 * * *", "bad hour"),
        ("0 9 28-3 * *", "bad day-of-month"),
        ("? 9 * * *", "bad minute"),
    ],
)
def test_a_bad_cron_line_is_refused_with_its_fault(line, message):
    with pytest.raises(Invalid, match=message):
        check_cron(line)


@pytest.mark.parametrize(
    ("line", "meaning"),
    [
        ("@hourly", "0 * * * *"),
        (" @Daily\n", "0 0 * * *"),
        ("@midnight", "0 0 * * *"),
        ("@weekly", "0 0 * * 7"),
        ("@monthly", "0 0 1 * *"),
        ("@yearly", "0 0 1 1 *"),
        ("@annually", "0 0 1 1 *"),
        ("0 9 * * SAT-SUN", "0 9 * * 6,0"),
        ("0 9 * * wed,6-0", "0 9 * * 3,6,0"),
        ("0 9 * * MON-SUN", "0 9 * * *"),
        ("0 9 * * MON-SUN/2", "0 9 * * 1,3,5,0"),
        ("0 9 * * SUN-SUN", "0 9 * * 0"),
        ("0 9 * * FRI-MON", "0 9 * * 5,6,0,1"),
        ("0 9 * * 7-2", "0 9 * * 0,1,2"),
        ("0 9 * * Monday-Thurs", "0 9 * * 1-4"),
        ("0 9 * * fri#2", "0 9 * * 5#2"),
        ("0 9 1 November-FEB ?", "0 9 1 11,12,1,2 *"),
        ("0 9 ? * MON", "0 9 * * 1"),
        ("0 22-2/2 1 * *", "0 22,0,2 1 * *"),
    ],
)
def test_a_line_as_people_write_it_ticks_like_its_plain_form(line, meaning):
    check_cron(line)
    period = at("2026-12-01T00:00"), at("2027-03-10T00:00")
    assert ticks(every(line), *period) == ticks(every(meaning), *period) != []


def test_spacing_and_case_do_not_change_a_line():
    typed = " 0\t9  * * mon-Fri\r\n"
    check_cron(typed)
    assert every(typed).next_tick(at("2027-01-02T00:00")) == at("2027-01-04T09:00")


@pytest.mark.parametrize("name", ["", "Mars/Olympus", "Europe", "../UTC", "localtime", "UTC\0"])
def test_only_a_known_timezone_is_taken(name):
    check_timezone("Europe/Paris")
    with pytest.raises(Invalid, match="unknown timezone"):
        check_timezone(name)
