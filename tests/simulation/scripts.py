"""Gives the engine the stand-in scripts that the checker also runs."""

from argyll.model.definitions.scripts import Script, ScriptError
from argyll.model.values.json import MISSING
from tests.simulation.checker import scripts


def named(name):
    return Script("simulated", name)


def as_json(name):
    return {"language": "simulated", "script": name}


def evaluate(site, values):
    try:
        result = scripts.run(site.script.text, values)
    except scripts.Raised as error:
        raise ScriptError(str(error)) from None
    return MISSING if result is scripts.MISSING else result
