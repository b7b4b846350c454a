"""Serving Steps. `routes` decides every answer, and each other module fits it to one kind of server.

The engine takes a problem (`application/problem+json`) as the service's own word on the work. So an answer is
a problem only if what the engine concludes from it is true:

| The call | The answer | The engine concludes |
| --- | --- | --- |
| Its function raises `Fail` | 422, a problem | No attempt did the work |
| Its function raises anything else | 500, a problem | This attempt may have done it |
| Its inputs don't fit the function | 422, plain | This attempt did not, though an earlier one may have |
| Is for a Step or a prefix that is not here | 503, a problem | The same, and another replica may take it |
| Is for no Step at all | 404, plain | Nothing. As a problem it would mean that there is nothing to undo |
"""
