from argyll.engine.worker.helpers import Helpers


def test_the_queues_of_a_family_share_three_helpers_and_a_stuck_queue_takes_only_two():
    started, served = [], []

    def run_helpers():
        while started:
            serve, family = started.pop(0)
            serve(family)

    def process(items):
        served.extend(items)
        if items == ["a1"]:  # the first two batches of queue a are stuck while all else happens
            helpers.put("a", ["a2"], "feed")
            run_helpers()
        elif items == ["a2"]:
            for queue, item in [("a", "a3"), ("b", "b1"), ("c", "c1")]:
                helpers.put(queue, [item], "feed")
            assert len(started) == 1
            run_helpers()
            assert served == ["a1", "a2", "b1", "c1"]

    helpers = Helpers(lambda *helper: started.append(helper), process, for_a_queue=2)
    helpers.put("a", ["a1"], "feed")
    run_helpers()
    assert served == ["a1", "a2", "b1", "c1", "a3"]
