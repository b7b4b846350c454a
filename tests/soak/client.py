"""A client that keeps its connections, which spares a long soak the cost of opening one for each request."""

import requests

from tests.support import Api


class KeepingApi(Api):
    def __init__(self, url):
        super().__init__(url)
        self._session = requests.Session()
        self._session.trust_env = False
        self._session.mount("http://", requests.adapters.HTTPAdapter(pool_maxsize=300))

    def request(self, method, path, json=None, **options):
        return self._session.request(method, self.url + path, json=json, timeout=70, **options)
