from argyll.model.flows.state import Item
from argyll.store.forms import upgrading


def test_work_that_succeeded_after_it_timed_out_is_not_in_doubt():
    timed_out = {"token": "t", "step": "charge", "status": "not_completed", "error": "no callback within 9"}
    succeeded = timed_out | {"status": "succeeded", "outputs": {"charge_id": "c"}}
    assert upgrading.record("item/t", timed_out, Item, None)["invocation"]["doubt"] == "open"
    assert "doubt" not in upgrading.record("item/t", succeeded, Item, None)["invocation"]
