"""What the simulation and the soak ask for, and the engine does not take yet.

They write their definitions and requests in full, and send them through `as_built`. Their checkers go by the
full ones. Delete a line when its rule is built, and this file with the last.
"""

_UNBUILT = [  # the path to a field, and the value that is meant, or None for any
    (("work_config", "key_lifetime"), None),
    (("http", "compensate", "response"), None),
    (("outputs",), None),  # of a request to resolve, like the next
    (("fresh_key",), None),
]


def as_built(json, path=()):
    return {
        name: as_built(value, (*path, name)) if isinstance(value, dict) else value
        for name, value in json.items()
        if ((*path, name), None) not in _UNBUILT and ((*path, name), value) not in _UNBUILT
    }
