"""Short ways to write the definitions that need no service of their own."""

QUICK = {"init_backoff": 10, "backoff_type": "fixed"}
NO_RETRY = {"max_retries": 0}
NOT_SOON = {"init_backoff": 600_000, "max_backoff": 600_000}


def code(text, language="argyll"):
    return {"language": language, "script": text}


def required(**options):
    return {"role": "required", "required": options}


def optional(**options):
    return {"role": "optional", "optional": options}


def output(**mapping):
    return {"role": "output", "output": {"mapping": mapping}}


def each(name):
    return required(for_each=True, mapping={"name": name})


def script(id, text="1", language="argyll", **fields):
    return _step(id, type="script", script=code(text, language), **fields)


def subflow(id, goals, **fields):
    return _step(id, type="flow", flow={"goals": goals}, **fields)


def total(id, attribute, fold=None, **fields):
    """A Feed that starts at zero and, unless told otherwise, adds."""
    return {
        "id": id,
        "value": "0",
        "attributes": [attribute],
        "fold": code(fold or f"feed + {attribute}"),
    } | fields


def fallback(first, *others):
    return {"steps": [first], "else": fallback(*others)} if others else [first]


def _step(id, needs=(), gives=(), attributes=None, **fields):
    plain = {name: {"role": "required"} for name in needs} | {name: {"role": "output"} for name in gives}
    return {"id": id, "attributes": plain | (attributes or {}), **fields}
