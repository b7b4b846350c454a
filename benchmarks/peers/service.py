"""How the peers' steps call the service: one session, with its connections kept alive."""

import os

import requests

_session = requests.Session()
_session.trust_env = False
_session.mount("http://", requests.adapters.HTTPAdapter(pool_maxsize=100))


def post(path: str, body: dict) -> dict:
    response = _session.post(os.environ["SERVICE_URL"] + path, json=body, timeout=30)
    response.raise_for_status()
    return response.json()
