import zoneinfo
from datetime import datetime, timedelta
from importlib.resources import files

import pytest

from argyll.model.definitions.feeds import BadKey, as_key
from argyll.model.errors import Invalid
from argyll.model.values.instants import parse_rfc3339, rfc3339
from argyll.model.values.json import loads
from argyll.model.values.times import zone


@pytest.mark.parametrize(
    "text",
    [
        "2027-01-01T10:00:00+01:00[Europe/Paris]",
        "2027-01-01T10:00+01:00[!Europe/Paris][u-ca=iso8601]",
        "2027-01-01T09:00:00.000000000Z[UTC]",
        "2027-01-01T10:00:00+01:00[GMT+01:00]",
        "2027-01-01T10:00:00+01:00[Asia/Tokyo]",
        "2027-01-01T08:59:60Z",
    ],
)
def test_the_offset_decides_the_instant(text):
    assert rfc3339(parse_rfc3339(text)) == "2027-01-01T09:00:00.000Z"


@pytest.mark.parametrize("ending", ["[Europe/Paris]", "+01:00[!Asia/Tokyo]", "Z[!x=y]", "Z[UTC"])
def test_a_time_that_leaves_its_instant_in_doubt_is_refused(ending):
    with pytest.raises(Invalid):
        parse_rfc3339(f"2027-01-01T10:00:00{ending}")


def test_the_tzdata_package_goes_before_the_systems_zones(tmp_path):
    (tmp_path / "Asia").mkdir()
    (tmp_path / "Asia/Tokyo").write_bytes((files("tzdata") / "zoneinfo/UTC").read_bytes())
    zoneinfo.reset_tzpath([tmp_path])
    zoneinfo.ZoneInfo.clear_cache()
    zone.cache_clear()
    try:
        assert zone("Asia/Tokyo").utcoffset(datetime(2027, 1, 1)) == timedelta(hours=9)
    finally:
        zoneinfo.reset_tzpath()


def test_equal_numbers_are_one_key_of_a_feed():
    keys = [as_key("k", each) for each in loads("[19.0, -0.0, 1e20, 12345678901234567891.0]")]
    assert keys == ["19", "0", str(10**20), "12345678901234567891"]
    with pytest.raises(BadKey, match="rounded"):
        as_key("k", float(2**60))
