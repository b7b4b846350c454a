"""The names under which labels are indexed."""

from argyll.model.flows.labels import Label, LabelKind
from argyll.model.values.digests import digest


def name_of(label: Label) -> str:
    """A tag or a value is any text, and of any length, so its name has a digest of it."""
    is_free_text = label.kind in (LabelKind.TAG, LabelKind.VALUE)
    return f"{label.kind}:{digest(label.value)[:32] if is_free_text else label.value}"
