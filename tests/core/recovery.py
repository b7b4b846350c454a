"""Stories in which work goes wrong, and a person has to see to it."""

import json

from msgspec.structs import replace

from argyll.model.calls.attempts import Action, FailedAttempt, Success
from argyll.model.definitions.steps import OnFailure, UndoWhen
from argyll.model.flows.messages import Callback, Cancel
from tests.core.story import ASYNC, SYNC, Story, output, required, service, sub_flow
from tests.support.catalogs import catalog_of

ATTEMPTED = replace(SYNC, when=UndoWhen.ATTEMPTED)
ATTEMPTED_ASYNC = replace(ASYNC, when=UndoWhen.ATTEMPTED)
TOLERANT = {"on_failure": OnFailure.CONTINUE}
AGAIN = {"init_backoff": 0}  # so that the next attempt follows at once

SILENCE = FailedAttempt("the call to the bank timed out after 1000 ms", unanswered=True, in_doubt=True)
NEVER_LEFT = FailedAttempt("the call to the bank failed: Connection refused", unanswered=True)
GARBAGE = FailedAttempt("the response is not a JSON object: <html>", in_doubt=True)


def http(status):
    """A problem, so the service itself is speaking."""
    return FailedAttempt(f"HTTP {status}: no", status, is_problem=True)


def plain(status, retry_after=None):
    return FailedAttempt(f"HTTP {status}: no", status, retry_after=retry_after)


def charge(undo=SYNC, **options):
    marked = {"compensated": undo is not None}
    needs, gives = [required("amount", **marked)], [output("charge_id", **marked)]
    return service("charge", needs, gives, undo=undo, **options)


def order(*others, **options):
    """`ship` needs `charge`. The goal `outer` runs both in a child, and `outermost` in a grandchild."""
    return Recovery(
        charge(**options),
        service("ship", ["charge_id"]),
        sub_flow("outer", "ship", ["amount"]),
        sub_flow("outermost", "outer", ["amount"]),
        *others,
    )


def in_doubt(goal="ship", *others, **options):
    """Returns a story whose charge got no answer, and that attempt."""
    story = order(*others, **options)
    story.start(goal, amount=5)
    return story, story.fail("charge", SILENCE)


def refunding(goal="ship", *others, **options):
    """A story whose charge succeeded and whose shipping failed, so that the refund awaits its answer."""
    story = order(*others, **options)
    story.start(goal, amount=5)
    story.answer("charge", charge_id="c1")
    story.refuse("ship")
    return story


def not_undone(goal="ship", *others, failure=None, **options):
    story = refunding(goal, *others, **options)
    story.fail("charge", failure or http(422))
    return story


def _in_format_1(item):
    invocation, undo = item["invocation"], item.get("compensation", {})
    same = ("token", "step", "place", "elements", "status", "started_at", "completed_at", "outputs")
    old = {name: item.get(name) for name in same} | {
        "sent": invocation.get("sent"),
        "unanswered": invocation.get("unanswered"),
        "undo_sent": undo.get("sent"),
        "retries": (undo or invocation).get("retries"),
        "error": (undo or invocation).get("failure", {}).get("text"),
        "turn": item.get("turn") and "admitted",
        "due_at": item.get("due", {}).get("at"),
        "claim": item.get("attempt", {}).get("claim"),
    }
    return {name: value for name, value in old.items() if value is not None}


class Recovery(Story):
    def fail(self, step_id, *failures):
        """Ends the Step's next attempts in these ways, and returns the last."""
        for failure in failures:
            self.report(attempt := self.take(step_id), failure)
        return attempt

    def succeed_late(self, attempt, **outputs):
        self.report(attempt, Success(outputs))

    def post(self, attempt, result):
        """To the attempt's own webhook URL."""
        call = attempt.call
        self.tell(
            call.flow_id, Callback(call.step_id, call.token, call.action, result, call.signature, call.late)
        )

    def abandon(self):
        self.tell(self.flow, Cancel(None, abandon=True))

    def say(self, action, flow_id=None, **fields):
        resolved = self.resolve(flow_id or self.flow, action, **fields)
        self.work()
        return resolved

    def try_again(self, flow_id=None, new_id=None, **inputs):
        self.flow = self.retry(flow_id or self.flow, new_id, **inputs)
        self.work()
        return self.flow

    def redefine(self, *steps):
        self.catalog = catalog_of(*(self.catalog.steps | {step.id: step for step in steps}).values())

    def pause(self, step_id, paused=True):
        self.engine.pauses.set(step_id, paused)
        self.work()

    def forget_what_the_first_release_never_stored(self):
        """Puts each item into format 1, and then lists the entries that it has, as the migration does."""
        self.store.finding.attention.clear()
        for flow_id, row in self.flows.items():
            for name in [name for name in row.records if name.startswith("item/")]:
                row.records[name] = json.dumps(_in_format_1(json.loads(row.records[name])))
            for entry in self.view(flow_id).attention or ():
                self.store.finding.attention[entry.flow_id, entry.token] = entry.kind

    def entries(self, flow_id=None):
        """The kind and Step of each. The rows behind the gauge, lists and retention must say the same."""
        root = flow_id or self.flow
        shown = self.view(root).attention or []
        rows = {
            key: kind
            for key, kind in self.store.finding.attention.items()
            if key[0].partition(":")[0] == root
        }
        assert rows == {(entry.flow_id, entry.token): entry.kind for entry in shown}
        return [(entry.kind, entry.step_id) for entry in shown]

    def undos(self, step_id="charge"):
        """Each compensation's key after the token, its body, and whether it says "outcome unknown"."""
        return [
            (call.idempotency_key.removeprefix(call.token), call.body, call.outcome_unknown)
            for call in self.calls(step_id, Action.COMPENSATE)
        ]

    def token_count(self, step_id="charge"):
        return len(set(self.tokens(step_id)))
