"""One interface to every script language: compile once, then evaluate named JSON values to a JSON value."""

from argyll.scripts.runner import Scripts

__all__ = ["Scripts"]
