"""The names under which labels are indexed."""

from argyll.model.flows.labels import Label, LabelKind
from argyll.model.values.digests import digest


def name_of(label: Label) -> str:
    """A tag is any text, and of any length, so its name has a digest of it."""
    return f"{label.kind}:{digest(label.value)[:32] if label.kind is LabelKind.TAG else label.value}"
