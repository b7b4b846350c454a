"""What all Work Items have in common, whatever their type of Step.

An item has an invocation and, once it must be undone, a compensation. Each is an `ActionState`, and
`item.current` is the one at work, so retries and doubt are written once for both. An invocation ends only in
`settling`, and a compensation only in `rollback`. Both first give up what the item holds (`parallelism`), and
keep their Step's counts right, so that no rule has to search through a Step's items.

`outputs` makes outputs of an answer and judges them, and `copies` finds those that must be hidden.
"""
