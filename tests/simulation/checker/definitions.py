"""Steps and plans, read from their JSON with the defaults that the manual gives. A script is its name."""


class Attribute:
    def __init__(self, name, json):
        block = json.get(json["role"], {})
        mapping = block.get("mapping", {})
        self.name, self.role = name, json["role"]
        self.invocation_name = mapping.get("name", name)
        self.mapping, self.match = _script(mapping, "script"), _script(block, "match")
        self.type = json.get("type")
        self.collect, self.default = block.get("collect", "first"), block.get("default")
        self.for_each, self.providers = block.get("for_each", False), block.get("from", [])
        self.key = block.get("key")


class Step:
    def __init__(self, json):
        attributes = [Attribute(*each) for each in json["attributes"].items()]
        work, self.http, self.wait = json.get("work_config", {}), json.get("http"), json.get("wait")
        self.json, self.flow = json, json.get("flow", {})
        self.id, self.type, self.handling = json["id"], json["type"], json.get("handling", "standard")
        self.predicate = _script(json, "predicate")
        self.after, self.require = json.get("after", []), _script(json, "require")
        self.is_strict = json.get("strict", False)
        self.is_compensated = self.handling == "compensated"
        self.is_pure = self.handling in ("pure", "memoized") or (
            self.handling == "standard" and self.type in ("script", "wait")
        )
        self.has_effects = bool(self.http) and self.handling not in ("pure", "memoized")
        self.undoes_doubt = self.is_compensated and self.http["compensate"].get("when") == "attempted"
        self.tolerates_failure = work.get("on_failure") == "continue"
        self.parallelism, self.max_concurrency = work.get("parallelism", 1), work.get("max_concurrency")
        self.max_retries = {"invoke": work.get("max_retries")}
        self.max_retries["compensate"] = work.get("compensate", {}).get(
            "max_retries", work.get("max_retries")
        )

        self.collected = {each.name: each for each in attributes if each.role in ("required", "optional")}
        self.feed_inputs = [each for each in attributes if each.role == "feed"]
        self.outputs = [each for each in attributes if each.role == "output"]
        self.item_outputs = [each for each in self.outputs if each.name != "failures"]
        self.for_each = [
            each.invocation_name
            for each in self.collected.values()
            if each.for_each and (each.collect != "none" or each.default is not None)
        ]


class Plan:
    def __init__(self, json):
        self.steps = {id: Step(each) for id, each in json["steps"].items()}
        self.children = {id: Plan(child) for id, child in json["children"].items()}
        self.earlier = []  # the plans that its Flow had before, under which it may have started children
        self.goals, goals = [], json["goals"]
        while goals:
            self.goals.append(goals["steps"])
            goals = goals.get("else")

    def within(self, step_id):
        """The Step, and all that its children may run."""
        yield self.steps[step_id]
        for child in self._children(step_id):
            for inner in child.steps:
                yield from child.within(inner)

    def _children(self, step_id):
        return [plan.children[step_id] for plan in (self, *self.earlier) if step_id in plan.children]

    def is_pure(self, step_id):
        """A flow Step that says so is believed, unless a Step in it says otherwise."""
        step, child = self.steps[step_id], self.children.get(step_id)
        if not child:
            return step.is_pure
        if any(each.handling in ("compensated", "final") for each in self.within(step_id)):
            return False
        return step.is_pure or all(each.is_pure(id) for each in self._children(step_id) for id in each.steps)

    def can_undo(self, step_id):
        return any(step.is_compensated for step in self.within(step_id))


def _script(json, field):
    return json[field]["script"] if field in json else None
