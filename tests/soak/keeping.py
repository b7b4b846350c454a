"""The last part of a soak, with retention switched on: it would have deleted the others' evidence.

Each subscription is billed in a child Flow, and then fails. Its retry is held back from that child until
retention has gone past the failed Flow.
"""

from collections import Counter

from tests.support import problem, until

RETENTION_MS = 1000

_PATIENCE_SECONDS = 300


def retry_across_retention(api, service, subscriptions):
    """Returns the calls that billed."""
    api.register(
        service.step("bill", {"billed": 1}, needs=["subscription"], gives=["billed"]),
        service.step("renew", problem(422), needs=["billed"]),
        {"id": "nothing", "type": "wait", "wait": {"for": 0}},
        {
            "id": "subscribe",
            "type": "flow",
            "flow": {"goals": ["renew"]},
            "attributes": {"subscription": {"role": "required"}},
        },
    )
    api.post("/engine/steps/renew/pause")
    failing = [api.start("subscribe", subscription=n) for n in range(subscriptions)]
    until(lambda: len({call.token for call in service.calls("/bill")}) == subscriptions, _PATIENCE_SECONDS)
    api.post("/engine/steps/subscribe/pause")
    api.post("/engine/steps/renew/resume")  # a worker that knows of this knows of that pause too
    answers = [_retry_once_it_can_be(api, id) for id in failing]
    younger = api.start("nothing")
    until(lambda: _is_gone(api, younger), _PATIENCE_SECONDS, "a turn of retention")
    service.route("/renew", {})
    api.post("/engine/steps/subscribe/resume")
    retries = [answer.json()["flow_id"] for answer in answers if answer.ok]
    assert retries, "retention had deleted every Flow before it was retried"
    until(lambda: all(_is_gone(api, id) for id in retries), _PATIENCE_SECONDS, "the end of the retries")
    return service.calls("/bill")


def no_subscription_is_billed_twice(calls):
    for n, times in Counter({call.token: call.json["subscription"] for call in calls}.values()).items():
        if times > 1:
            yield f"subscription {n} was billed {times} times"


def retention_keeps_what_needs_attention(api, flow_ids):
    return (f"{id} needed attention, and was deleted" for id in flow_ids if _is_gone(api, id))


def _retry_once_it_can_be(api, flow_id):
    def answers():
        answer = api.post(f"/engine/flows/{flow_id}/retry", {"id": f"{flow_id}.1"})
        return [answer] if answer.status_code != 409 else None

    return until(answers, _PATIENCE_SECONDS, f"the end of {flow_id}")[0]


def _is_gone(api, flow_id):
    return api.get(f"/engine/flows/{flow_id}/status").status_code == 404
