import pytest

from argyll.engine import recovery
from argyll.model.errors import Conflict
from tests.core.recovery import Recovery
from tests.core.story import SYNC, service
from tests.support.catalogs import request


def failed_once():
    story = Recovery(service("hold", gives=["x"], undo=SYNC), service("pay", ["x"]))
    first = story.start("pay")
    story.refuse("hold")
    return story, first


def test_retrying_again_acts_on_the_last_flow_of_the_line():
    story, first = failed_once()
    line = [first]
    for _ in range(3):
        line.append(story.try_again(first))
        story.refuse("hold")
    assert [story.view(id).retried_by for id in line] == [*line[1:], None]
    assert [story.view(id).metadata.get("retry_of") for id in line] == [None, *line[:-1]]


@pytest.mark.parametrize("status", ["active", "completed"])
def test_a_retry_that_runs_or_has_completed_is_the_answer_and_nothing_starts(status):
    story, first = failed_once()
    second = story.try_again()
    if status == "completed":
        story.answer("hold", x=1)
        story.answer("pay")
    assert story.retry(first) == second
    with pytest.raises(Conflict, match=f"retried as '{second}', which is {status}"):
        story.retry(first, "another")
    assert list(story.flows) == [first, second]


def test_an_id_that_is_already_in_the_line_starts_nothing():
    story, first = failed_once()
    for id in ("second", "third"):
        story.try_again(first, id)
        story.refuse("hold")
    line = [first, "second", "third"]
    assert [story.retry(asked, id) for asked in line for id in line] == line * 3
    assert list(story.flows) == line


@pytest.mark.parametrize("asked", [0, 1, -1])
def test_a_retry_reads_as_many_flows_however_long_its_line_is(asked, monkeypatch):
    story, first = failed_once()
    line, reads, costs, read = [first], [], [], recovery.Recovery._head
    monkeypatch.setattr(recovery.Recovery, "_head", lambda self, id: reads.append(id) or read(self, id))
    for count in range(12):
        reads.clear()
        line.append(story.try_again(line[min(asked, count)], f"retry-{count}"))
        costs.append(len(reads))
        story.refuse("hold")
    assert costs[-1] == costs[4] > 0
    assert story.view(line[-2]).retried_by == line[-1]


def test_the_id_of_a_flow_outside_the_line_is_refused():
    story, first = failed_once()
    other = story.start("pay")
    with pytest.raises(Conflict, match="is no retry of"):
        story.retry(first, other)
    assert story.view(first).retried_by is None


def test_a_line_whose_last_flow_is_rolling_back_names_the_step_and_starts_nothing():
    story, first = failed_once()
    story.try_again()
    story.answer("hold", x=1)
    story.refuse("pay")
    with pytest.raises(Conflict, match=r"not deactivated.*step 'hold'.*resolve"):
        story.retry(first)


@pytest.mark.parametrize("successor", [None, "active", "failed"])
def test_a_line_whose_last_flow_is_gone_cannot_be_retried_even_if_its_id_is_used_again(successor):
    story, first = failed_once()
    story.try_again(new_id="flow-2")
    story.refuse("hold")
    story.delete("flow-2")
    if successor:
        assert story.start("pay") == "flow-2"
    if successor == "failed":
        story.refuse("hold")
    with pytest.raises(Conflict, match="'flow-2', which no longer exists"):
        story.retry(first)


def test_the_id_of_a_deleted_flow_can_be_given_to_a_later_one_of_its_line():
    story, first = failed_once()
    second = story.try_again()
    story.refuse("hold")
    story.delete(first)
    story.wait(10)
    story.try_again(second, first)
    story.refuse("hold")
    assert story.view(story.try_again(second)).metadata == {"retry_of": first}


def test_a_new_flow_with_the_id_of_a_deleted_one_is_no_part_of_its_line():
    story, first = failed_once()
    second = story.try_again()
    story.refuse("hold")
    story.delete(first)
    story.wait(10)
    story.create(first, request("pay"))
    assert story.view(story.try_again(second)).metadata == {"retry_of": second}
