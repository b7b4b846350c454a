"""Reading what earlier releases stored."""

from argyll.model.flows.state import Head
from argyll.store.forms.structs import decode


def head(text: str) -> Head:
    return decode(text, Head)
