"""What a due row tells the overview of work that is being retried."""

from argyll.model.flows.due import Retrying
from tests.core.story import SYNC, Story, required, service


def retrying(story):
    rows = (entry.owed for entry in story.store.due.rows.values())
    return {row.step_id: row.retrying for row in rows if row.retrying}


def test_work_is_retrying_from_its_first_failure_until_it_ends_and_so_is_its_undo():
    story = Story(service("book", gives=["seat"], undo=SYNC, max_retries=5), service("pay", ["seat"]))
    story.start("pay")
    began = story.store.now()
    assert retrying(story) == {}
    story.refuse("book", 503)
    story.wait(1200)
    assert retrying(story) == {"book": Retrying(False, began, 503, "book said 503")}  # during the attempt too
    story.refuse("book", 500)
    assert retrying(story) == {"book": Retrying(False, began, 500, "book said 500")}

    story.wait(2400)
    story.answer("book", seat=1)
    story.refuse("pay")
    assert retrying(story) == {}
    story.refuse("book", 502)
    assert retrying(story) == {"book": Retrying(True, began + 3600, 502, "book said 502")}


def test_its_error_is_masked():
    story = Story(service("pay", [required("card", sensitive=True)], max_retries=1))
    story.start("pay", card="said 503")
    story.refuse("pay", 503)
    assert retrying(story)["pay"].error == "pay [sensitive]"
