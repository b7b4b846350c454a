"""docs/operations.md keeps up with the code."""

import re
from pathlib import Path

from argyll.engine.metrics import Metrics
from argyll.settings import load
from argyll.store.memory.store import MemoryStore

PAGE = (Path(__file__).parents[2] / "docs" / "operations.md").read_text()
SIGN_ON = {"ARGYLL_OIDC_ISSUER": "https://unused.example", "ARGYLL_OIDC_AUDIENCE": "unused"}
REQUIRED = {"DATABASE_URL": "postgres://unused", "REDIS_URL": "redis://unused", **SIGN_ON}
DEFAULTS = dict(re.findall(r"^\| `([A-Z_]+)` \| (.+?) \|", PAGE, re.MULTILINE))


def test_the_page_lists_every_setting_that_is_read_and_no_other():
    read = set()

    class Recording(dict):
        def get(self, name, default=None):
            read.add(name)
            return super().get(name, default)

    load(Recording(REQUIRED))

    assert read == DEFAULTS.keys() - {"ARGYLL_SECRET_NAME"}


def test_the_defaults_on_the_page_are_the_real_ones():
    stated = {name: text.strip("`") for name, text in DEFAULTS.items() if re.fullmatch(r"\d+|`[^$]+`", text)}

    assert len(stated) > 20
    assert load(REQUIRED | stated) == load(REQUIRED)


def test_the_page_names_every_metric_and_no_other():
    metrics = Metrics(MemoryStore(0))
    served = re.findall(r"^# TYPE (\w+)", metrics.render().decode(), re.MULTILINE)

    assert set(served) == set(re.findall(r"\bargyll_\w+", PAGE))
