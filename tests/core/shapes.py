"""Detached Flows, reminders and loops, as they are written on the wire, for a Story."""

from argyll.schemas.base import read
from argyll.schemas.steps import StepSchema

_SCHEMA = StepSchema()


def step(id, needs=(), gives=(), **fields):
    """`needs` are names, or names with their blocks."""
    needs = needs if isinstance(needs, dict) else {name: {} for name in needs}
    attributes = {
        name: block if "role" in block else {"role": "required", "required": block}
        for name, block in needs.items()
    }
    attributes |= {name: {"role": "output"} for name in gives}
    type = "flow" if "flow" in fields else "wait"
    return read(_SCHEMA, {"id": id, "type": type, "attributes": attributes, **fields})


def detaching(id, goal, /, needs=(), gives=("flow_id",), work=None, **detach):
    return step(id, needs, gives, flow={"goals": [goal], "detach": detach or True}, work_config=work)


def loop(id, goals, needs=(), gives=(), *, until, fields=None, **repeat):
    repeat = {"until": {"language": "argyll", "script": until}, "max": 5, **repeat}
    return step(id, needs, gives, flow={"goals": goals, "repeat": repeat}, **fields or {})
