from types import SimpleNamespace

from argyll.engine.worker.helpers import Helpers


def test_the_queues_of_a_family_share_three_threads_and_a_stuck_queue_takes_only_two():
    submitted, served = [], []

    def run_threads():
        while submitted:
            serve, family = submitted.pop(0)
            serve(family)

    def process(items):
        served.extend(items)
        if items == ["a1"]:  # the first two batches of queue a are stuck while all else happens
            helpers.put("a", ["a2"], "feed")
            run_threads()
        elif items == ["a2"]:
            for queue, item in [("a", "a3"), ("b", "b1"), ("c", "c1")]:
                helpers.put(queue, [item], "feed")
            assert len(submitted) == 1
            run_threads()
            assert served == ["a1", "a2", "b1", "c1"]

    helpers = Helpers(SimpleNamespace(submit=lambda *job: submitted.append(job)), process)
    helpers.put("a", ["a1"], "feed")
    run_threads()
    assert served == ["a1", "a2", "b1", "c1", "a3"]
