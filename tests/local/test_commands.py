import sys

import pytest

from argyll.local.engine import COMMANDS


def test_the_procfile_has_the_same_command_lines(pytestconfig):
    lines = (pytestconfig.rootpath / "Procfile").read_text().splitlines()

    assert dict(line.split(": ", 1) for line in lines) == {"release": "python -m argyll migrate", **COMMANDS}


def test_the_command_loads_nothing_heavy_until_it_needs_it(terminal):
    job = terminal.run(sys.executable, "-P", "-c", "import sys, argyll.cli; print(*sys.modules)")

    assert job.status() == 0
    assert not {"celery", "flask", "psycopg", "rattler", "requests", "rich", "ruamel"} & set(
        job.output.split()
    )


def test_migrate_needs_only_a_database_and_is_safe_to_repeat(terminal, empty_database_url):
    jobs = [terminal.argyll("migrate", DATABASE_URL=empty_database_url) for _ in range(2)]

    assert [job.status() for job in jobs] == [0, 0]
    applied, repeated = sorted(job.output for job in jobs)
    assert applied.startswith("Applied 0001_initial.sql")
    assert repeated == "The database is up to date.\n"


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("", "DATABASE_URL must be set"),
        ("mysql://me:hunter2@127.0.0.1:{port}/db", "DATABASE_URL must be set"),
        ("postgres://me:hunter2%zz@127.0.0.1:{port}/db", "percent-encode"),
        ("postgres://me:a@hunter2@127.0.0.1:{port}/db", "percent-encode"),
        ("postgres://me:hunter2@127.0.0.1:{port}/db", "password authentication failed"),
    ],
)
def test_migrate_fails_in_one_line_that_holds_no_password(terminal, postgres, url, cause):
    job = terminal.argyll("migrate", DATABASE_URL=url.format(port=postgres.port))

    assert job.status() == 1
    [line] = job.output.splitlines()
    assert cause in line
    assert "hunter2" not in line
