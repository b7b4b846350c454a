"""A client that behaves as the manual asks: it repeats a request until the engine answers it."""

import itertools
import time
from contextlib import suppress

import requests

from tests.support.api import Api


class Balancer(Api):
    """Spreads requests over web processes, and repeats them through 503s and broken connections."""

    def __init__(self, *urls, seconds=120, client=Api):
        super().__init__(urls[0])
        self._webs = itertools.cycle([client(url) for url in urls])
        self._seconds = seconds

    def request(self, method, path, *arguments, **options):
        deadline = time.monotonic() + self._seconds
        while time.monotonic() < deadline:
            with suppress(requests.RequestException):
                response = next(self._webs).request(method, path, *arguments, **options)
                if response.status_code != 503:
                    return response
            time.sleep(0.2)
        raise AssertionError(f"no answer to {method} {path} in {self._seconds} s")
