"""Why the local stack cannot run."""


class LocalError(Exception):
    """Its message is written for the person at the terminal."""
