"""Running a Service's functions with no server: the process asks the engine for work, and reports on it.

    runner.py      speaks `POST /engine/work`, on a thread of its own
    functions.py   calls the functions, and makes a report of how each ends
    working.py     starts and stops both, for `Service.work` and `Service.working`

| The function | The report |
| --- | --- |
| Returns | `outputs` |
| Raises `Fail`, or a value doesn't fit its type | `fail`; the latter is `retry` after the first attempt |
| Raises anything else, or is cancelled | `retry` |
| Is of another version than the Flow was planned for | `release`, so that another replica takes the work |
"""
