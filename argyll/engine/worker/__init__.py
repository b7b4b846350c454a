"""What only a worker does. `node.py` puts it together.

Hints wait in the backlog, where Steps take turns. A round takes some of them and every result that has come,
makes one job for each Flow, and has `engine/transitions.py` load, decide and commit them together. Attempts
that were claimed then go to the event loop, and their results come back for a later round.

One thread at a time plays the rounds, and owns the jobs and the queues of held work. It waits for Postgres
and for nothing else: a transition or a commit that may be slow goes to a helper thread, with its job.
"""
