"""The scripts of random catalogs. Each is a fixed function of what it sees, so the checker can rerun it."""

import json
from contextlib import suppress
from zlib import crc32

canonical = json.JSONEncoder(separators=(",", ":"), allow_nan=False, sort_keys=True).encode
"""The same text for objects that differ only in key order."""

MISSING = object()


class Raised(Exception):
    pass


def run(script, values):
    if script in ("append", "append anything"):
        watched = {name: value for name, value in values.items() if name != "feed"}
        if script == "append" and _number(watched) % 17 == 0:
            raise Raised(f"an unlucky contribution: {canonical(watched)}")
        return [*values["feed"], watched]
    if script in ("less one", "one less"):
        return values["feed"] - 1
    if script == "in stock":
        if values["left"] < 1:
            raise Raised("sold out")
        return {"ok": True, "found": True}
    if script == "has paid":
        return values["paid"] is not None or values["warned"] is None
    if script == "third pass":
        return values["pass"] >= 3
    if script == "judge":
        return _judge(values["status"], values["body"], values["state"] or [])
    if script == "refund":
        return _judge_refund(values["status"], values["body"])
    if script.startswith("accept "):  # it sees one output, and not the inputs
        return run("test", {"value": values[script.split()[1]]})
    number = _number(values)
    if number % 31 == 0:
        raise Raised("an unlucky value")
    match script.split():
        case ["test"]:
            return number % 4 > 0
        case ["shrink"]:
            return number % 1000
        case ["select"]:
            return number if number % 8 else MISSING
        case ["spread"]:
            return [number % 1000 + place // 2 for place in range(number % 5)]  # with repeats
        case ["shape"]:
            return {"json": values}
        case ["give", *names]:
            return dict.fromkeys(names, number)


def _judge(status, body, pages):
    match body:
        case _ if status != 200:
            return None
        case {"done": outputs}:
            return {"outputs": outputs}
        case {"failed": _}:
            return {"fail": "the job failed"}
        case {"busy": _}:
            return {"retry": "busy"}
        case {"next": url}:
            return {"follow": url, "after": body.get("after"), "state": [*pages, len(pages)]}
    raise Raised("a page that makes no sense")


def _judge_refund(status, body):
    match status, body:
        case 200, {"status": "succeeded"}:
            return {"outputs": {}}
        case 200, {"status": "failed"}:
            return {"fail": "the refund failed"}
        case 200, {"status": "pending", "url": url}:
            return {"follow": url, "after": 2000}
    return None


def passes(script, values):
    with suppress(Raised):
        return not script or run(script, values)
    return False


def _number(values):
    return crc32(canonical(values).encode())
