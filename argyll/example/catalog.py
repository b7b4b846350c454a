"""The shop's definitions."""

from importlib.resources import files
from typing import Any

from ruamel.yaml import YAML

_URL_IN_FILES = "http://127.0.0.1:8081"


def definitions(shop_url: str) -> dict[str, list[Any]]:
    """The body of a POST /engine/apply, for a shop served at that URL."""
    catalog: dict[str, list[Any]] = {}
    for file in sorted(files("argyll.example").joinpath("definitions").iterdir(), key=lambda file: file.name):
        if file.name.endswith(".yaml"):
            text = file.read_text("utf-8").replace(_URL_IN_FILES, shop_url)
            for kind, entries in YAML(typ="safe").load(text).items():
                catalog.setdefault(kind, []).extend(entries)
    return catalog
