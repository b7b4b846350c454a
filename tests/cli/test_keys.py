import json

from tests.support import until
from tests.support.definitions import required, script, total


def test_a_keyed_feed_is_listed_by_key(argyll, api):
    fund = api.unique("fund")
    give = script("give", "{gift: 2}", gives=["gift"], attributes={"who": required(for_each=True)})
    api.register(give, feeds=[total(fund, "gift", key="who")])
    api.run("give", who=["ann", "al [b]\x1b", "bob"])

    def rows(*arguments):
        return argyll("feeds", *arguments).stdout.splitlines()[1:]

    assert "one for each who" in rows()[0]
    assert [row.split()[0] for row in rows(fund)] == ["al", "ann", "bob"]
    assert "al [b]" in rows(fund)[0] and "\x1b" not in rows(fund)[0]
    assert rows(fund, "--prefix", "a", "--limit", 1)[1:] == ["There are more: raise --limit."]
    assert rows(fund, "--key", "nobody")[0].split()[:3] == [fund, "nobody", "0"]
    [found] = json.loads(argyll("feeds", fund, "--prefix", "b", "--json").stdout)["values"]
    assert (found["key"], found["value"]) == ("bob", 2)
    assert "need the id of one Feed" in argyll("feeds", "--key", "ann").output


def test_a_run_queues_for_a_key_or_is_rejected(argyll, api):
    api.register({"id": "nap", "type": "wait", "wait": {"for": 600_000}})
    run = ["run", "nap", "--exclusive", api.unique("key"), "--no-wait"]
    first, second = (argyll(*run).stdout.strip() for _ in range(2))
    until(lambda: f"for which flow {first} is ahead" in argyll("show", second).stdout)
    rejected = argyll(*run, "--on-conflict", "reject")
    assert (rejected.exit_code, first in rejected.output) == (1, True)
