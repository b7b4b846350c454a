"""A retry: a new Flow that goes on from where a failed one stopped, and does no work twice.

| Module | Decides |
| --- | --- |
| `line` | Which Flow a request to retry acts on |
| `keeping` | What a retry keeps of each Step and Work Item. It changes nothing |
| `refusing` | When a retry is refused, because it could do work twice |
| `handing_over` | The failed Flow's part: it makes the retry, and writes what is kept into its records |
| `taking_over` | The retry's part: as each Step becomes ready, it uses what was kept |
| `deleting` | Whether a Flow may be deleted, which it may not while a retry needs it |
| `passes` | Where a retry's loop goes on |
| `stale_reads` | Whether a kept result was decided from a Feed's value that has changed since |

A Step's result, its unused tokens and its children go over in a `CarryOver`. An item whose work stands, or
may, goes over whole, as a leftover, with its attention entry. Each goes to one retry only, and from then on
that retry alone may undo it. A success that is carried over is judged and counted by the same code as any
other (`items/settling.py`).

A commit changes one Flow. So a root's retry gets its records as it is made, while a child of the retry asks
the earlier child for them, in a commit of its own, before it begins.
"""
