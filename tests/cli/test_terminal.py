import os
import pty
import re
import signal
import subprocess
from contextlib import suppress

import pytest

from argyll.local.process import free_port
from tests.support import Reply, Stack, clean_environ, problem, until
from tests.support.terminal import ARGYLL, Terminal

ODD = "\x1b]0;title\x07\x9b2J\r\u202e\ud800[bold]:smile:[/nothing]"
SHOWN = r"\x1b]0;title\x07\x9b2J\r\u202e\ud800[bold]:smile:[/nothing]"
COMMANDS = [
    "export",
    "steps",
    "feeds",
    "flows",
    "plan a",
    "run a",
    "show a",
    "events -f a",
    "cancel a",
    "retry a",
    "resolve a undo",
    "retry --since 2h",
    "pause a",
    "resume a",
]


@pytest.fixture
def odd_flow(api, service):
    fold = {"language": "argyll", "script": "note"}
    api.register(
        service.step("say", {ODD: ODD, "note": ODD}, gives=[ODD, "note"], description=ODD),
        service.step("fail", problem(422, ODD), needs=[ODD]),
        feeds=[{"id": api.unique("last"), "value": 0, "attributes": ["note"], "fold": fold}],
    )
    return api.run("fail", {"tags": [ODD], "id": api.unique("odd")})["id"]


def test_users_text_is_shown_and_never_obeyed(argyll, odd_flow):
    for command in (
        "steps",
        "feeds",
        "plan fail",
        "run fail",
        f"flows --prefix {odd_flow}",
        f"show {odd_flow}",
        f"events {odd_flow}",
    ):
        for flags in ([], ["--json"]):
            output = argyll(*command.split(), *flags).stdout
            assert output.replace("\n", "").isprintable(), command
            assert "[bold]:smile:[/nothing]" in output, command
    assert SHOWN in argyll("steps").stdout
    assert argyll("apply", ODD.replace("\ud800", "")).stderr.removesuffix("\n").isprintable()


def test_a_real_terminal_gets_our_colours_and_none_of_the_users_codes(api, odd_flow):
    ours, theirs = pty.openpty()
    environ = clean_environ(ARGYLL_URL=api.url, TERM="xterm", COLUMNS=200)
    with subprocess.Popen([ARGYLL, "run", "fail"], stdout=theirs, stderr=theirs, env=environ) as process:
        os.close(theirs)
        output = b""
        with open(ours, "rb", buffering=0) as screen, suppress(OSError):  # Linux ends it with an error
            while chunk := screen.read(4096):
                output += chunk

    assert process.returncode == 3
    assert "\x1b[31mfailed" in output.decode()
    assert SHOWN in output.decode()
    assert not re.search("\x1b]|[\x07\x9b\u202e]", output.decode())


def test_run_prints_as_it_goes_and_ctrl_c_leaves_the_flow_running(api, service, tmp_path):
    api.register(service.step("approve", Reply(202), mode="async"))
    with Terminal(tmp_path) as terminal:
        job = terminal.argyll("run", "approve", "--id", api.unique("slow"), ARGYLL_URL=api.url).shows(
            "started"
        )

        job.process.send_signal(signal.SIGINT)

        assert job.status() == 130
    assert f"argyll cancel {api.unique('slow')}" in job.output
    until(lambda: service.calls("/approve"))[0].call_back({})
    assert api.deactivated(api.unique("slow"))["status"] == "completed"


@pytest.mark.parametrize("command", COMMANDS)
def test_an_engine_out_of_reach_gets_one_plain_line(offline, command):
    url = f"http://127.0.0.1:{free_port()}"

    result = offline(*command.split(), ARGYLL_URL=url)

    [line] = result.output.splitlines()
    assert result.exit_code == 1
    assert line.startswith(f"Error: can't reach the engine at {url}: Connection refused. Check ARGYLL_URL")


def test_a_wrong_token_gets_one_plain_line_that_does_not_show_it(offline):
    token = "reading-" + "7" * 32
    with Stack("web", ARGYLL_AUTH=None, ARGYLL_API_TOKENS=f"reader:{token}") as stack:
        for command in COMMANDS:
            result = offline(*command.split(), "--url", stack.url, ARGYLL_TOKEN="hunter2")
            [line] = result.output.splitlines()
            assert (result.exit_code, line.endswith("Check ARGYLL_TOKEN"), "hunter2" in line) == (
                1,
                True,
                False,
            )

        assert offline("steps", ARGYLL_URL=stack.url, ARGYLL_TOKEN=token).exit_code == 0
        [line] = offline("run", "a", ARGYLL_URL=stack.url, ARGYLL_TOKEN=token).output.splitlines()
        assert "operator" in line
