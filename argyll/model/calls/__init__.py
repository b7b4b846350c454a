"""A call to a service, and how it can end.

The rules describe a call as data, `argyll.calls` makes it, and its result goes back to the rules as data.
A call names its secrets and does not hold them. What a Step's `request` and `response` scripts return is
checked here, in `shaping` and `verdicts`, before anything acts on it.
"""
