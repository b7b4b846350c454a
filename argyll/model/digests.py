"""Content hashes. They are stored, so the bytes behind them must never change."""

from hashlib import sha256

from msgspec import to_builtins

from argyll.model.values import canonical


def digest(*parts: object) -> str:
    """SHA-256, in hex, of JSON values and model structs, whatever the order of their keys."""
    return sha256(canonical(to_builtins(parts)).encode()).hexdigest()
