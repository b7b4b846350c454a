"""The HTTP API, apart from any server. Web, the Sandbox and the OpenAPI document all read its one table.

    table.py          a row for each route: its method, path, role, schemas and use case
    operation.py      what a row is, and the stages by which it serves a request
    request.py        what a server must provide: the caller's role, the body, threads, and a way to wait
    hooks.py          callbacks and webhooks, whose proof is a signature (`senders.py`) and not a token
    streaming.py      answers that are written piece by piece
    openapi.py        the document

To add a route, write its use case in `engine/`, a row in the table, and a method of the SDK's `Client`.
Requests and responses are werkzeug's plain objects, and nothing here reads a socket or knows Flask.
"""
