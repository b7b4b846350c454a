"""Finds the Chromium that the browser tests drive. Run as a module, it installs one if there is none."""

import os
import shutil
import subprocess
import sys

_NAMES = ("chromium", "chromium-browser", "google-chrome")


def find_chromium():
    named = shutil.which(os.environ.get("CHROMIUM", ""))
    return named or next(filter(None, map(shutil.which, _NAMES)), None) or _playwrights_own()


def _playwrights_own():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        return shutil.which(playwright.chromium.executable_path)


def _install():
    if shutil.which("apt-get") and os.geteuid() == 0:
        environ = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        packages = ["--no-install-recommends", "chromium", "fonts-dejavu-core"]
        subprocess.run(["apt-get", "install", "-qq", *packages], env=environ, check=True)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"], check=True)


if __name__ == "__main__" and not find_chromium():
    _install()
