"""Runner Steps, whose attempts are handed to processes that ask for them.

An attempt's due row is its timeout. The row also names its lease, and the store knows which leases have been
heard of lately. So a heartbeat changes no Flow, and a hint brings the Flow here only once a lease is silent.
"""

from msgspec.structs import replace

from argyll.core.items import parallelism
from argyll.core.kinds.service import ServiceKind, action_of, timeout_of
from argyll.core.state.flow import Flow
from argyll.core.state.transition import Transition
from argyll.model.calls.attempts import Action, FailedAttempt
from argyll.model.definitions.steps import Step
from argyll.model.events import Aggregate, flow_key
from argyll.model.flows.due import Leased
from argyll.model.flows.effects import Attempt
from argyll.model.flows.holds import Hold, HoldKind
from argyll.model.flows.leases import STOP_OF_RUNNER, Lease
from argyll.model.flows.state import UNDER_WAY, Item, UndoOf
from argyll.model.flows.views import Wait, WaitKind


class RunnerKind(ServiceKind):
    def first_hold(self, t: Transition, item: Item) -> Hold | None:
        """A worker looks first at work that a memo may answer, or that may lack a slot."""
        is_capped = item.action is Action.INVOKE and t.flow.definition(item).work.max_concurrency
        return None if is_capped or item.step in t.graph.memoized else Hold(HoldKind.RUNNER, item.step)

    def held_as(self, hold: Hold) -> Hold:
        """It needs its slot and its runner at the same moment, so it waits for both in one queue."""
        return Hold(HoldKind.RUNNER, hold.step_id, HoldKind.SLOT) if hold.kind is HoldKind.SLOT else hold

    def set_deadline(self, t: Transition, item: Item, sent_at: int) -> None:
        attempt, heartbeat = item.attempt, action_of(t.flow, item).heartbeat
        assert attempt and heartbeat
        is_late = item.action is Action.COMPENSATE and item.undo_of is UndoOf.LATE_SUCCESS
        salt = t.flow.secret(f"salt/{t.claim}/{len(t.effects.events)}")[:6]
        lease = Lease(flow_key(t.head.id), item.token, item.action, is_late, heartbeat, sent_at, salt)
        t.leases[item.token] = lease = lease._replace(proof=t.flow.proof(lease))
        attempt.lease = Leased(lease.number, lease.needs_beats_from + heartbeat)
        parallelism.set_due(t, item, sent_at + self.time_allowed(t, item))

    def attempt(self, t: Transition, item: Item) -> Attempt:
        attempt = super().attempt(t, item)
        call = replace(attempt.call, webhook_url=None)
        return attempt._replace(call=call, lease=t.leases[item.token], step=t.flow.definition(item))

    def is_silent(self, t: Transition, item: Item) -> bool:
        lease = item.attempt and item.attempt.lease
        return bool(lease and lease.silent_at <= t.now and not t.world.is_heard(lease.number))

    def overdue(self, t: Transition, item: Item) -> FailedAttempt:
        assert item.attempt and item.due
        if item.due.at <= t.now:
            text = f"no report from runner {item.attempt.runner} within {timeout_of(t, item)} ms"
        else:
            text = (
                f"no heartbeat from runner {item.attempt.runner} for {action_of(t.flow, item).heartbeat} ms"
            )
        return FailedAttempt(text, unanswered=True, in_doubt=True)

    def takes_callback(self, step: Step, action: Action) -> bool:
        return False

    def waiting_for(self, flow: Flow, item: Item) -> Wait | None:
        if item.status in UNDER_WAY and item.attempt:
            return Wait(WaitKind.RESPONSE, f"the report of runner {item.attempt.runner}", until=item.due_at)
        hold, released = item.due and item.due.hold, item.current.released
        if released and hold and hold.reason == HoldKind.RUNNER:
            return Wait(WaitKind.RUNNER, f"a runner that can take it. The last said: {released.reason}")
        return None

    def hear_flow_failed(self, t: Transition, item: Item) -> None:
        if (attempt := item.attempt) and attempt.lease and attempt.runner:
            attempt.lease = replace(attempt.lease, should_stop=True)
            parallelism.set_due(t, item, item.due_at)
            t.effects.news.append(Aggregate(STOP_OF_RUNNER, attempt.runner))
