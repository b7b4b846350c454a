"""The orders that also wait, beside the rest of their Flow, and the promises about that.

quote -> cool-off (a timer) -> remind -> approval (a signal, which may come early, late, twice or never)
"""

from collections import Counter
from datetime import datetime

from tests.soak.orders import APPROVAL_MS
from tests.soak.shop import PATIENT
from tests.soak.troubles import TIMEOUT_MS

_NOBODY = "nobody"


def register(api, service):
    required, output = {"role": "required"}, {"role": "output"}
    api.register(
        {
            "id": "cool-off",
            "type": "wait",
            "wait": {"for": "{cool_off}"},
            "attributes": {"price": required, "cool_off": required, "woke_at": output},
        },
        service.step(
            "remind",
            {"reminded": True},
            needs=["n", "woke_at"],
            gives=["reminded"],
            timeout=TIMEOUT_MS,
            work_config=PATIENT,
        ),
        {
            "id": "approval",
            "type": "wait",
            "wait": {"signal": "approval", "key": "{n}", "for": APPROVAL_MS, "otherwise": {"by": _NOBODY}},
            "attributes": {"n": required, "reminded": required, "by": output},
        },
    )


def no_timer_is_early(seen):
    """By the engine's events, and by the services' own clock."""
    cool_off = seen.order.cool_off
    for flow_id, step, began, ended in _waits(seen):
        wanted = cool_off if step == "cool-off" else APPROVAL_MS * (_by(ended) == _NOBODY)
        if (waited := _ms(ended) - _ms(began)) < wanted:
            yield f"{step} of {flow_id} ended after {waited} of its {wanted} ms"
    first = {call.path: call.time for call in reversed(seen.calls)}
    if "/remind" in first and 1000 * (first["/remind"] - first["/quote"]) < cool_off:
        yield f"the reminder came less than {cool_off} ms after the quote"


def each_signal_is_used_once_or_still_kept(seen):
    approvals = [wait for wait in _waits(seen) if wait[1] == "approval"]
    uses = Counter((_by(ended), flow_id) for flow_id, _, _, ended in approvals if _by(ended) != _NOBODY)
    told = Counter(
        (id, signal["flow_id"]) for id, signal in seen.signals.items() if signal["status"] == "used"
    )
    if uses != told:
        yield f"signals settled {sorted(uses.elements())}, but say that they settled {sorted(told)}"
    for id, signal in seen.signals.items():
        if signal["status"] not in ("used", "kept"):
            yield f"the signal {id} is {signal['status']}"
        for flow_id, _, began, ended in approvals:
            was_in_time = seen.order.signalled[id] < _ms(began) + APPROVAL_MS
            if was_in_time and signal["status"] == "kept" and _by(ended) == _NOBODY:
                yield f"the signal {id} was accepted in time, but {flow_id} timed out"


PROMISES = [no_timer_is_early, each_signal_is_used_once_or_still_kept]


def _waits(seen):
    """Each that succeeded: its Flow, its Step, and the events of its beginning and its end."""
    for flow_id in seen.line:
        for step in ("cool-off", "approval"):
            for ended in seen.events_of(flow_id, "work_succeeded", step_id=step):
                yield flow_id, step, seen.events_of(flow_id, "work_started", step_id=step)[0], ended


def _by(event):
    return event["data"]["outputs"]["by"]


def _ms(event):
    return round(1000 * datetime.fromisoformat(event["timestamp"]).timestamp())
