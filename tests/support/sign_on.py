"""A private OpenID provider on loopback: npm's certified oidc-provider. Run as a module, it fetches that."""

import fcntl
import json
import os
import shutil
import subprocess
from functools import cache
from hashlib import sha256
from pathlib import Path

import platformdirs
import requests
from cryptography.hazmat.primitives.asymmetric import rsa
from jwt.algorithms import RSAAlgorithm

from argyll.local.process import LOOPBACK, Process, free_port
from argyll.local.servers import fetch

AUDIENCE = "urn:argyll:test"

_SOURCE = Path(__file__).with_name("issuer")


@cache
def installed():
    """The folder with its packages, and the environment in which `node` runs."""
    path = os.environ["PATH"] if shutil.which("npm") else f"{fetch('nodejs') / 'bin'}:{os.environ['PATH']}"
    version = sha256(b"".join(file.read_bytes() for file in sorted(_SOURCE.iterdir()))).hexdigest()[:12]
    folder, environ = (
        platformdirs.user_cache_path("argyll") / f"issuer-{version}",
        os.environ | {"PATH": path},
    )
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "fetched").exists():
            shutil.copytree(_SOURCE, folder, dirs_exist_ok=True)
            command = "npm ci --ignore-scripts --no-audit --no-fund --loglevel error"
            subprocess.run(command.split(), cwd=folder, env=environ, check=True)
            (folder / "fetched").touch()
    return folder, environ


def new_key(id):
    private = rsa.generate_private_key(65537, 2048)
    return RSAAlgorithm.to_jwk(private, as_dict=True) | {"kid": id, "key_ops": None}


class Issuer(Process):
    """`programs` and `people` have the claims of each, by name. It signs with the first of `keys`."""

    stop_seconds = 0

    def __init__(self, folder, programs=None, people=None):
        super().__init__("issuer", folder / "issuer.log")
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.keys, self.redirects = [new_key("first")], [f"{self.url}/unused"]
        self.environ = {"ARGYLL_OIDC_ISSUER": self.url, "ARGYLL_OIDC_AUDIENCE": AUDIENCE}
        self._claims = {"programs": programs or {}, "people": people or {}}

    def start(self):
        folder, environ = installed()
        keys = [{name: value for name, value in key.items() if value} for key in self.keys]
        given = {"port": self.port, "keys": keys, "audience": AUDIENCE, "redirects": self.redirects}
        (file := self.log.with_suffix(".json")).write_text(json.dumps(given | self._claims))
        before = self._said("listening")
        self._spawn(["node", folder / "serve.js", file], env=environ)
        self.wait_until(lambda: self._said("listening") > before)

    def token(self, program, seconds=600, audience=AUDIENCE):
        form = {"grant_type": "client_credentials", "resource": audience}
        answer = requests.post(
            f"{self.url}/token",
            form,
            auth=(program, "secret"),
            headers={"Lifetime": str(seconds)},
            timeout=20,
        )
        assert answer.ok, answer.text
        return answer.json()["access_token"]

    @property
    def times_asked_for_keys(self):
        return self._said("asked for /jwks")

    def _said(self, text):
        return self.log.read_text().count(text) if self.log.exists() else 0


if __name__ == "__main__":
    installed()
