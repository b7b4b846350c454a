import shutil
import subprocess
import sys
import sysconfig
import venv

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
    """The bin folder of a new environment with the wheel in it. It borrows our libraries, to save time."""
    folder = tmp_path_factory.mktemp("venv")
    venv.create(folder, symlinks=True)
    _pip("--python", folder / "bin/python", "install", "--no-deps", "--no-index", wheel)
    [packages] = folder.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    return folder / "bin"


def _pip(*arguments):
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)
