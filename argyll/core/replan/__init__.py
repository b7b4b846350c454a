"""A replan: a Flow under way moves to today's catalog, and neither repeats work nor loses an undo.

| Module | Decides |
| --- | --- |
| `standing` | How far a Flow has come, and which definition each Step that has begun goes on with |
| `planning` | The new plan, and what it is refused for. It sees only a `Standing`, which many Flows share |
| `revising` | The same for one Flow, whose values may be a further reason to refuse. It changes nothing |
| `moving` | The transition: it swaps the plan, and puts right whatever was worked out from the old one |

A Step that has begun never leaves the plan, and keeps its Attributes, its `after` and its handling. So every
record still fits its Step, and work is undone in the order in which it was built.

A commit changes one Flow, so a parent goes first and its children follow. Its plan has what each of its flow
Steps could ever do (`Plan.earlier`), and a child takes no plan that could do more.
"""
