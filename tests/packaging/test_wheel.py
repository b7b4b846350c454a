from zipfile import ZipFile

from argyll.local.engine import COMMANDS, is_healthy, loopback_settings
from argyll.local.process import free_port
from tests.support import Api, until


def test_the_wheel_holds_every_file_of_the_packages_and_no_other(sources, wheel):
    files = [path for package in ("argyll", "web", "workers") for path in (sources / package).rglob("*")]
    expected = {str(path.relative_to(sources)) for path in files if path.is_file()} | {"celeryconfig.py"}

    with ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == expected


def test_the_installed_command_runs_the_example(installed, database_url, redis_url, terminal):
    servers = {"DATABASE_URL": database_url, "REDIS_URL": redis_url}

    dev = terminal.run(installed / "argyll", "dev", "--example", PORT=free_port(), **servers)

    dev.shows("went from 0 to 40").shows("Press Ctrl-C")


def test_the_production_processes_run_in_a_folder_with_modules_named_like_ours(
    installed, empty_database_url, redis_url, terminal
):
    port = free_port()
    settings = {"DATABASE_URL": empty_database_url, "REDIS_URL": redis_url, "ARGYLL_AUTH": "off"}
    assert terminal.run(installed / "argyll", "migrate", **settings).status() == 0
    jobs = [
        terminal.run(installed / "argyll", kind, **settings, **loopback_settings(port)) for kind in COMMANDS
    ]
    until(lambda: is_healthy(port), 60, lambda: [job.output for job in jobs])
    api = Api(f"http://127.0.0.1:{port}")
    scripts = {"lua": "return {lua = 1}", "ale": "{:ale 2}", "argyll": "{ argyll: 3 }"}

    for language, text in scripts.items():
        script = {"language": language, "script": text}
        api.register(
            {"id": language, "type": "script", "script": script, "attributes": {language: {"role": "output"}}}
        )

    assert api.run(list(scripts))["result"] == {"lua": 1, "ale": 2, "argyll": 3}
    until(lambda: "last_beat" in api.read("/health")["details"], 60)
    assert [job.process.poll() for job in jobs] == [None, None, None]
