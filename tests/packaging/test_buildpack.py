import os
import shutil
import sysconfig
import venv
from pathlib import Path

from argyll.local.engine import is_healthy, loopback_settings
from argyll.local.process import free_port
from tests.support import Api, until


def test_the_procfile_runs_in_a_checkout_with_only_the_requirements_installed(
    pytestconfig, sources, tmp_path, empty_database_url, redis_url, terminal
):
    checkout = shutil.copytree(sources, tmp_path / "app", ignore=shutil.ignore_patterns("*.egg-info"))
    venv.create(tmp_path / "venv", symlinks=True)
    [packages] = tmp_path.glob("venv/lib/*/site-packages")
    for library in Path(sysconfig.get_path("purelib")).iterdir():
        if "argyll" not in library.name:
            (packages / library.name).symlink_to(library)
    programs = tmp_path / "venv/bin"
    for name in ("gunicorn", "celery"):
        _, body = Path(sysconfig.get_path("scripts"), name).read_text().split("\n", 1)
        (programs / name).write_text(f"#!{programs}/python\n{body}")
        (programs / name).chmod(0o755)
    port = free_port()
    settings = {"DATABASE_URL": empty_database_url, "REDIS_URL": redis_url, "ARGYLL_AUTH": "off"}
    settings |= {"PATH": f"{programs}:{os.defpath}", **loopback_settings(port)}
    procfile = (pytestconfig.rootpath / "Procfile").read_text()
    lines = dict(line.split(": ", 1) for line in procfile.splitlines())

    def run(kind):
        return terminal.run("/bin/sh", "-c", f'cd "$0" && exec {lines[kind]}', checkout, **settings)

    assert (release := run("release")).status() == 0, release.output
    jobs = [run("web"), run("worker")]
    until(lambda: is_healthy(port), 60, lambda: [job.output for job in jobs])
    api = Api(f"http://127.0.0.1:{port}")
    script = {"language": "lua", "script": "return {one = 1}"}
    api.register({"id": "one", "type": "script", "script": script, "attributes": {"one": {"role": "output"}}})

    assert api.run("one")["result"] == {"one": 1}
    assert api.read("/openapi.json")["info"]["version"]
