"""A Step within a Flow, from its inputs to its end.

| Module | Decides |
| --- | --- |
| `inputs`, `feed_inputs` | Whether it is ready, can't run or is no longer wanted, and what it is given |
| `starting` | Its Work Items |
| `dispatch` | Which item goes next, to work or to be undone |
| `attempts`, `responses` | What an answer, a callback or a deadline means for an item |
| `ending` | How it ends, and which Steps must then be looked at |

A rule changes its own Step, and puts any other on the transition's agenda.
"""
