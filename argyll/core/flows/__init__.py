"""A Flow as a whole: how it begins, ends and is retried, and how it is shown."""
