import json
from datetime import UTC, datetime, timedelta

import pytest

from tests.support import Api, Stack


def test_a_token_is_made_listed_and_deleted(offline):
    with Stack("web", ARGYLL_API_TOKENS="admin:root-token") as stack:

        def tokens(*words):
            return offline("tokens", *words, ARGYLL_URL=stack.url, ARGYLL_TOKEN="root-token")

        assert "No tokens" in tokens().stdout
        [token] = tokens(
            "create", "shop", "--role", "runner", "--group", "eu", "--expires", "90d"
        ).stdout.split()
        assert Api(stack.url, token).read("/engine/access")["name"] == "shop"
        assert tokens().stdout.splitlines()[1].split()[:3] == ["shop", "runner", "eu"]
        [listed] = json.loads(tokens("list", "--json").stdout)
        lifetime = datetime.fromisoformat(listed["expires_at"]) - datetime.now(UTC)
        assert timedelta(89) < lifetime < timedelta(90)
        assert [tokens("delete", "shop").exit_code for _ in range(2)] == [0, 1]


@pytest.mark.parametrize(
    "words", ["create shop", "create --role admin", "delete", "delete a --group b", "list a"]
)
def test_a_command_that_says_too_much_or_too_little_is_refused(offline, words):
    assert offline("tokens", *words.split()).exit_code == 2
