"""Putting a test's Steps on a Connection."""


def through(connection_id, step):
    """The Step, with paths in place of its service's URLs."""
    for action in filter(None, map(step["http"].get, ("invoke", "compensate"))):
        action["endpoint"] = "/" + action["endpoint"].split("/", 3)[3]
    step["http"]["connection"] = connection_id
    return step


def connect(api, service, *steps, **fields):
    """Each test has an id of its own, since a Connection's count of calls outlasts it."""
    connection = {"id": api.unique("shop"), "base_url": service.url, **fields}
    api.register(*(through(connection["id"], step) for step in steps), connections=[connection])
    return connection
