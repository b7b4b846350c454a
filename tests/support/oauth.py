"""An OAuth2 server that is Authlib's own, to be a route of a Service."""

import secrets
from types import SimpleNamespace

from authlib.integrations.flask_oauth2 import AuthorizationServer
from authlib.oauth2.rfc6749.grants import ClientCredentialsGrant
from flask import Flask

from tests.support.service import Reply


class _Grant(ClientCredentialsGrant):
    TOKEN_ENDPOINT_AUTH_METHODS = ("client_secret_basic", "client_secret_post")


class TokenServer:
    """It has one client, which may log in by only one method."""

    def __init__(self, client_id, secret, method="client_secret_basic", seconds=3600):
        self.issued = []
        self.good = set()
        client = SimpleNamespace(
            client_id=client_id,
            get_client_id=lambda: client_id,
            check_client_secret=lambda given: given == secret,
            check_endpoint_auth_method=lambda used, _: used == method,
            check_grant_type=lambda grant: grant == "client_credentials",
            get_allowed_scope=lambda scope: scope or "",
        )
        self._app = app = Flask(__name__)
        app.config["OAUTH2_TOKEN_EXPIRES_IN"] = {"client_credentials": seconds}
        app.config["OAUTH2_ACCESS_TOKEN_GENERATOR"] = lambda *_, **__: secrets.token_urlsafe()
        server = AuthorizationServer(app, {client_id: client}.get, self._save)
        server.register_grant(_Grant)
        app.post("/token")(server.create_token_response)

    def __call__(self, call):
        answer = self._app.test_client().post(
            "https://localhost/token", data=call.body, headers=dict(call.headers) | {"Host": "localhost"}
        )
        return Reply(answer.status_code, answer.data)

    def accepts(self, call):
        return call.headers.get("Authorization", "").removeprefix("Bearer ") in self.good

    def _save(self, token, request):
        self.issued.append(token)
        self.good.add(token["access_token"])
