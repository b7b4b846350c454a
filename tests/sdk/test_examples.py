"""The reference pages, run as a user runs them."""

import inspect
import re
import subprocess
import sys

import pytest

import argyll.sdk
from argyll.sdk import _options
from tests.docs.pages import ROOT, blocks
from tests.support import Api, clean_environ

PAGE = ROOT / "docs/reference/sdk.md"


def run(folder, *arguments, **settings):
    done = subprocess.run(
        [sys.executable, "-W", "error", *arguments],
        cwd=folder,
        env=clean_environ(**settings),
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@pytest.mark.parametrize("page", [PAGE, PAGE.with_name("runners.md")], ids=["sdk", "runners"])
def test_the_reference_page_prints_what_it_shows(client, tmp_path, page):
    (tmp_path / "page.py").write_text("".join(blocks(page, "python")))
    assert run(tmp_path, "page.py", ARGYLL_URL=client.url) == "".join(blocks(page, "text")) != ""


def test_the_reference_page_names_every_option_and_method():
    members = [each for kind in (argyll.sdk.Client, argyll.sdk.Service) for each in inspect.getmembers(kind)]
    wanted = [f"`{name}{'(' if callable(member) else '`'}" for name, member in members if name[0] != "_"]
    wanted += [f"`{name}`" for name in _options.StepOptions.__annotations__]
    assert [each for each in wanted if each not in PAGE.read_text()] == []


def test_the_reference_page_lists_exactly_the_public_names():
    table = re.search(r"^## Public names\n.*?^(\|.*?)\n\n", PAGE.read_text(), re.DOTALL | re.MULTILINE)[1]
    exposed = [
        name for name, each in vars(argyll.sdk).items() if name[0] != "_" and not inspect.ismodule(each)
    ]
    assert sorted(re.findall(r"`(\w+)`", table)) == sorted(argyll.sdk.__all__) == sorted(exposed)


def test_importing_the_sdk_loads_no_server_code(tmp_path):
    loaded = run(tmp_path, "-c", "import sys; from argyll.sdk import *; print(*sys.modules)").split()
    assert {name.split(".")[1] for name in loaded if name.startswith("argyll.")} == {"sdk", "model"}
    assert not {"web", "workers", "celery", "psycopg", "redis", "marshmallow"} & set(loaded)
    assert not {"flask", "fastapi", "starlette", "django", "pydantic"} & set(loaded)


def test_a_flow_under_way_takes_the_new_version(api, tmp_path):
    namespace = api.unique("versions")  # since it counts Flows
    api.post("/engine/namespaces", {"id": namespace}).raise_for_status()
    page = ROOT / "docs/how-to/new-version.md"
    (tmp_path / "page.py").write_text("".join(blocks(page, "python")))
    own = Api(f"{api.url}/ns/{namespace}")
    printed = run(tmp_path, "page.py", ARGYLL_URL=own.url)
    own.empty_catalog()
    for flow in own.read("/engine/flows")["flows"]:
        own.delete(f"/engine/flows/{flow['id']}").raise_for_status()
    api.delete(f"/engine/namespaces/{namespace}").raise_for_status()
    assert printed == "".join(blocks(page, "text")) != ""
