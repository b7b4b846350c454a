import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

_SOURCES = ("argyll", "web", "workers", "celeryconfig.py", "setup.cfg", "pyproject.toml", "README.md")


@pytest.fixture(scope="session")
def sources(pytestconfig, tmp_path_factory):
    """A copy, so that nothing left over from an earlier build can fill a gap in setup.cfg."""
    folder = tmp_path_factory.mktemp("sources")
    for name in _SOURCES:
        if (source := pytestconfig.rootpath / name).is_dir():
            shutil.copytree(source, folder / name, ignore=shutil.ignore_patterns("__pycache__", ".*"))
        else:
            shutil.copy(source, folder)
    return folder


@pytest.fixture(scope="session")
def wheel(sources, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    _pip("wheel", "--no-deps", "--wheel-dir", folder, sources)
    [built] = folder.iterdir()
    return built


@pytest.fixture(scope="session")
def installed(wheel, tmp_path_factory):
    return _environment(tmp_path_factory.mktemp("venv"), "--no-index", wheel)


@pytest.fixture(scope="session")
def installed_from_git(sources, tmp_path_factory):
    repository = tmp_path_factory.mktemp("repository")
    shutil.copytree(
        sources, repository, dirs_exist_ok=True, ignore=shutil.ignore_patterns("build", "*.egg-info")
    )
    git = [
        "git",
        "-c",
        "user.name=Argyll",
        "-c",
        "user.email=tests@argyll.invalid",
        "-c",
        "commit.gpgsign=false",
    ]
    for command in ("init --quiet", "add .", "commit --quiet --message sources"):
        subprocess.run([*git, *command.split()], cwd=repository, check=True)
    return _environment(tmp_path_factory.mktemp("venv"), f"git+{repository.as_uri()}")


def _environment(folder, *requirement):
    """The bin folder of a new environment with Argyll in it. It borrows our libraries, to save time."""
    venv.create(folder, symlinks=True)
    _pip("--python", folder / "bin/python", "install", "--no-deps", *requirement)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    for name in ("celery", "django-admin", "uvicorn"):
        _, body = Path(sysconfig.get_path("scripts"), name).read_text().split("\n", 1)
        (folder / "bin" / name).write_text(f"#!{folder}/bin/python\n{body}")
        (folder / "bin" / name).chmod(0o755)
    return folder / "bin"


def _pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)
