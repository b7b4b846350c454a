"""A plan."""

from collections.abc import Iterator
from graphlib import TopologicalSorter

from argyll.cli.views import screen
from argyll.cli.views.catalog import gives, kind, needs
from argyll.model.values.json import JsonObject
from argyll.sdk import Plan


def print_plan(plan: Plan) -> None:
    screen.say("Goals: ", (goals(plan), "bold"))
    screen.say()
    screen.print_table(["STEP", "TYPE", "NEEDS", "GIVES"], _rows(plan))
    screen.say()
    for feed_id, planned in plan.feeds.items():
        if planned.sources:
            screen.say(f"Feed {feed_id} folds what comes from {', '.join(planned.sources)}.")
    for reason, steps in (
        ("nothing provides {}", plan.excluded.missing),
        ("you gave {}", plan.excluded.satisfied),
        ("it needs {} to be absent", plan.excluded.blocked),
    ):
        for step_id, names in steps.items():
            screen.say(f"{step_id} is left out: {reason.format(', '.join(names))}.")
    if plan.required:
        screen.say(("Still to give: ", "yellow"), ", ".join(plan.required))
    else:
        screen.say(("Ready to run.", "green"))


def goals(plan: Plan) -> str:
    sets: list[str] = []
    link: JsonObject | None = plan.goals
    while link:
        sets.append(" and ".join(link["steps"]))
        link = link.get("else")
    return ", or else ".join(sets)


def in_order(plan: Plan) -> list[str]:
    """Each Step after those that provide for it."""
    sorter = TopologicalSorter[str](dict.fromkeys(sorted(plan.steps), ()))
    for wire in plan.attributes.values():
        for consumer in wire.consumers:
            sorter.add(consumer, *wire.providers)
    return [step_id for step_id in sorter.static_order() if step_id in plan.steps]


def _rows(plan: Plan, indent: str = "") -> Iterator[list[str]]:
    for step_id in in_order(plan):
        step = plan.steps[step_id]
        yield [indent + step_id, kind(step), needs(step), gives(step)]
        if step_id in plan.children:
            yield from _rows(plan.children[step_id], indent + "  ")
