"""Short ways to write model definitions, and catalogs that hold them."""

from argyll.core.catalog.revising import revise
from argyll.model.definitions.catalog import Catalog, Ref, Space
from argyll.model.definitions.feeds import Feed
from argyll.model.definitions.plans import FlowRequest
from argyll.model.definitions.schedules import Schedule
from argyll.model.definitions.scripts import Script
from argyll.model.definitions.steps import Attribute, Http, HttpAction, Role, Step, StepType, SubFlow


def step(id, needs=(), gives=(), **fields):
    """`needs` holds the names of required inputs, or whole Attributes."""
    attributes = [each if isinstance(each, Attribute) else Attribute(each, Role.REQUIRED) for each in needs]
    attributes += [Attribute(name, Role.OUTPUT) for name in gives]
    kind = {"type": StepType.SERVICE, "http": Http(HttpAction("http://127.0.0.1/"))}
    if "flow" in fields:
        kind = {"type": StepType.FLOW}
    return Step(id, id, attributes=tuple(sorted(attributes, key=lambda each: each.name)), **kind, **fields)


def flow_step(id, goals, needs=(), gives=(), space_id=None, **fields):
    return step(id, needs, gives, flow=SubFlow((tuple(goals),), space_id), **fields)


def reader(id, feed_id):
    return step(id, [Attribute("seen", Role.FEED, feed_id=feed_id)])


def chain(length):
    return [step(f"s{n}", [f"a{n}"], [f"a{n + 1}"]) for n in range(length)]


def space(id, *tags):
    return Space(id, id, qbe=(tags,))


def feed(id, *attributes, seed="0", **fields):
    return Feed(id, id, seed, attributes, Script("lua", "return feed + 1"), **fields)


def request(*goals, space_id=None, **init):
    return FlowRequest((goals,), init, space_id)


def schedule(id, flow, cron="* * * * *", **fields):
    return Schedule(id=id, cron=cron, flow=flow, **fields)


def written(catalog, *definitions, evaluate=None):
    return revise(catalog, {Ref.to(definition): definition for definition in definitions}, evaluate, now=1)


def catalog_of(*definitions, evaluate=None):
    return written(Catalog(), *definitions, evaluate=evaluate)
