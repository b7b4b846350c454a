from argyll.sdk import Fail
from argyll.testing import Sandbox
from tests.docs.pages import ROOT, blocks


def test_the_example_retries_what_failed_and_tells_how_that_went(capsys):
    client = Sandbox(
        {"id": "ship", "type": "service", "http": {"invoke": {"endpoint": "https://ship.example"}}}
    )
    client.stub("ship", *[Fail("no van")] * 4, {})
    for _ in range(3):
        client.run("ship")

    exec(blocks(ROOT / "docs/reference/batches.md", "python")[0], {"client": client})

    assert capsys.readouterr().out == "3\n3 0 2 1\n"
