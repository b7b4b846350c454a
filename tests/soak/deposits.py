"""Some orders also pay a deposit, with a second card if the first fails; and the promise about that."""

import random

from tests.soak.ledger import Ledger
from tests.soak.troubles import TIMEOUT_MS
from tests.support import Reply, problem

_CARDS = ("card-1", "card-2")


class Deposits:
    def __init__(self, service, api, troubles):
        self.ledger = Ledger()
        self._service, self._api, self._troubles = service, api, troubles

    def register(self):
        around, work = self._troubles.around, {"max_retries": 0, "compensate": {"max_retries": 3}}
        options = {
            "needs": ["deposit"],
            "undo": around(self._refund),
            "timeout": TIMEOUT_MS,
            "work_config": work,
        }
        self._api.register(*(self._service.step(id, around(self._charge), **options) for id in _CARDS))

    def pay(self, order):
        goals = {"steps": [_CARDS[0]], "else": [_CARDS[1]]}
        self._api.start(goals, {"id": _flow_id(order)}, deposit=order.n)

    def evidence(self, order):
        """Its state, and its page of the ledger."""
        return (self._api.state(_flow_id(order)), self.ledger.work[order.n]) if order.has_deposit else None

    def _charge(self, call):
        """The first card is often declined, and as often charged by a provider that can't say so."""
        card, n = call.path.lstrip("/"), call.json["deposit"]
        fate = random.Random(n).choice(["paid", "declined", "unsure"]) if card == _CARDS[0] else "paid"
        if fate == "declined" or not self.ledger.do(n, call.token, card, {}):
            return problem(402, "declined")
        return {} if fate == "paid" else Reply(504, b"<html>Gateway Timeout</html>")

    def _refund(self, call):
        self.ledger.undo(call.json["deposit"], call.token)
        return {}


def a_deposit_is_charged_to_one_card_and_as_its_flow_says(seen):
    """To list the first card's charge is no excuse for charging the second."""
    if not seen.deposit:
        return
    state, work = seen.deposit
    first, second = ([each for each in work.values() if each.step == card] for card in _CARDS)
    if any(other.done_at < one.undone_at for one in first for other in second):
        yield f"{state['id']} charged the second card while the first one's charge stood"
    items = {
        token: item for each in state["executions"].values() for token, item in each["work_items"].items()
    }
    paid = {
        token
        for token, item in items.items()
        if (item["status"], state["status"]) == ("succeeded", "completed")
    }
    listed = {entry["token"] for entry in state.get("attention", ())}
    if (standing := {token for token, each in work.items() if each.stands}) - listed != paid:
        yield f"{state['id']} says that {sorted(paid)} paid the deposit, but {sorted(standing)} did"


PROMISES = [a_deposit_is_charged_to_one_card_and_as_its_flow_says]


def _flow_id(order):
    return f"deposit-{order.n}"
