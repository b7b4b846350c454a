"""Steps, Feeds, Connections, plans, and what an apply changed."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from graphlib import TopologicalSorter

from argyll.cli.views import screen
from argyll.cli.views.screen import Cell, Part
from argyll.model.values.json import JsonObject
from argyll.sdk import Applied, FeedState, FeedValue, Node, Plan, StepHealth, StepTiming

_WORST_FIRST = ("unhealthy", "unknown", "healthy")


def print_applied(applied: Applied, dry_run: bool) -> None:
    groups = {"created": applied.created, "updated": applied.updated, "unchanged": applied.unchanged}
    groups |= {} if applied.deleted is None else {"deleted": applied.deleted}
    for change, paths in groups.items():
        for path in paths:
            fields = (applied.changes or {}).get(path)
            screen.say(screen.status(change, 11), path, (f"  {', '.join(fields)}" if fields else "", "dim"))
    counts = ", ".join(f"{len(paths)} {change}" for change, paths in groups.items())
    screen.say((f"{counts}.", "bold"), " This was a dry run: nothing is stored." if dry_run else "")
    for step_id, count in (applied.outdated or {}).items():
        if count:
            flows = screen.counted(count, "active Flow")
            screen.say(f"Another version of {step_id} is in {flows}: argyll flows --outdated-step {step_id}")


def print_steps(
    steps: Sequence[JsonObject],
    nodes: Collection[Node],
    paused: Collection[str],
    connections: list[JsonObject],
) -> None:
    held = {each["id"] for each in connections if each["paused"]}
    screen.print_table(
        ["STEP", "TYPE", "NEEDS", "GIVES", "HEALTH", "OWNER"],
        (
            [
                step["id"],
                kind(step),
                needs(step),
                gives(step),
                _health(step, nodes, paused, held),
                step.get("owner", ""),
            ]
            for step in steps
        ),
        "No Steps. Register some with `argyll apply`.",
    )


def print_timing(timing: StepTiming) -> None:
    def length(milliseconds: int | None) -> str:
        return screen.duration(milliseconds) if milliseconds else ""

    screen.print_table(
        [
            "ACTION",
            "TIMEOUT",
            "HEARTBEAT",
            "RETRIES",
            "FIRST DELAYS",
            "LONGEST",
            "IN ALL",
            "KEEPS TRYING FOR",
        ],
        (
            [
                name,
                length(each.timeout),
                length(each.heartbeat),
                "no end" if each.max_retries < 0 else f"{each.max_retries:,}",
                ", ".join(map(screen.duration, each.delays)),
                length(each.longest_delay),
                length(each.total_delay),
                length(each.keeps_trying_for),
            ]
            for name, each in (("invoke", timing.invoke), ("compensate", timing.compensate))
            if each
        ),
        "It makes no calls, so it has no timeout and no retries.",
    )


def print_feeds(feeds: Sequence[tuple[JsonObject, FeedState]]) -> None:
    screen.print_table(
        ["FEED", "KEY", "VALUE", "FOLDS", "UPDATED", "A FOLD FAILED"],
        (
            [
                feed["id"],
                now.key or "",
                (f"one for each {feed['key']}", "dim")
                if "key" in feed and not now.key
                else screen.glimpse(now.value),
                ", ".join(feed["attributes"]),
                screen.moment(now.last_updated),
                [screen.moment(now.failed_at), *now.failed_keys],
            ]
            for feed, now in feeds
        ),
        "No Feeds. Register some with `argyll apply`.",
    )


def print_connections(connections: Sequence[JsonObject]) -> None:
    screen.print_table(
        ["CONNECTION", "BASE URL", "LIMITS", "UNDER WAY", "WAITING", "STATE"],
        (
            [
                each["id"],
                each["base_url"],
                _limits(each),
                str(each["under_way"]),
                str(each["waiting"]),
                _state(each),
            ]
            for each in connections
        ),
        "No Connections. Register some with `argyll apply`.",
    )


def _limits(connection: JsonObject) -> str:
    rate, cap = connection.get("rate"), connection.get("max_concurrency")
    return ", ".join(
        filter(None, [rate and f"{rate['limit']} in {rate['per']} ms", cap and f"{cap} at once"])
    )


def _state(connection: JsonObject) -> Cell:
    if connection["paused"]:
        return [screen.status("paused")]
    until = connection.get("held_until")
    return f"held by a 429 until {screen.moment(datetime.fromisoformat(until))}" if until else "open"


def print_feed_values(values: Sequence[FeedValue], has_more: bool) -> None:
    screen.print_table(
        ["KEY", "VALUE", "UPDATED", "A FOLD FAILED"],
        (
            [
                each.key,
                screen.glimpse(each.value),
                screen.moment(each.last_updated),
                screen.moment(each.failed_at),
            ]
            for each in values
        ),
        "No such key has been folded into, so each reads as the seed.",
        has_more,
    )


def kind(step: JsonObject) -> str:
    handling = step.get("handling", "standard")
    shape = [each for each in ("repeat", "detach") if each in step.get("flow", {})]
    return ", ".join([step["type"], *shape, *([] if handling == "standard" else [handling])])


def needs(step: JsonObject) -> str:
    optional = [f"{name}?" for name in _named(step, "optional")]
    feeds = [f"Feed {step['attributes'][name]['feed']['id']}" for name in _named(step, "feed")]
    earlier = [f"after {step_id}" for step_id in step.get("after", ())]
    return ", ".join([*_named(step, "required"), *optional, *feeds, *earlier])


def gives(step: JsonObject) -> str:
    return ", ".join(_named(step, "output"))


def _named(step: JsonObject, role: str) -> list[str]:
    return [name for name, attribute in step["attributes"].items() if attribute["role"] == role]


def _health(
    step: JsonObject, nodes: Collection[Node], paused: Collection[str], held: Collection[str]
) -> Cell:
    """`paused` has the ids of Steps, and `held` those of the Connections that are paused."""
    step_id, connection = step["id"], step.get("http", {}).get("connection")
    findings = [node.health[step_id] for node in nodes if step_id in node.health]
    worst = min(findings, key=lambda each: _WORST_FIRST.index(each.status), default=StepHealth("unknown"))
    lines: list[Part] = [screen.status("paused")] if step_id in paused else []
    if connection in held:
        lines.append((f"its Connection {connection} is paused", "yellow"))
    lines.append(screen.status(worst.status))
    return [*lines, worst.error] if worst.error else lines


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
    """Each Step after those that provide for it, or that it comes after."""
    sorter = TopologicalSorter[str](dict.fromkeys(sorted(plan.steps), ()))
    for name, wire in plan.attributes.items():
        for consumer in wire.consumers:
            attribute = plan.steps[consumer]["attributes"][name]
            sorter.add(consumer, *attribute.get(attribute["role"], {}).get("from", wire.providers))
    for step_id, step in plan.steps.items():
        sorter.add(step_id, *step.get("after", ()))
    return [step_id for step_id in sorter.static_order() if step_id in plan.steps]


def _rows(plan: Plan, indent: str = "") -> Iterator[list[str]]:
    for step_id in in_order(plan):
        step = plan.steps[step_id]
        yield [indent + step_id, kind(step), needs(step), gives(step)]
        if inner := plan.children.get(step_id) or plan.detached.get(step_id):
            yield from _rows(inner, indent + "  ")
