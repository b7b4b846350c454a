"""Tenants, which take turns among work of one rank.

In a queue of held work, a tenant's row is given a `turn` as it joins: the one after its tenant's last, or for
a newcomer the one after the front's. So the queue's own order is fair, and no count of tenants slows it. Rows
with no tenant cost nothing as they join, and stand last. They are given turns, in the same way, only when a
tenant's work is released ahead of them.
"""

from hashlib import blake2b

LONGEST_TENANT = 200
NO_TENANT = 0


def tag_of(tenant: str) -> str:
    return f"tenant:{tenant}"


def number_of(tenant: str | None) -> int:
    """What due rows and hints know it by, so that a user's text reaches neither them nor Redis."""
    if tenant is None:
        return NO_TENANT
    return 1 + int.from_bytes(blake2b(tenant.encode(errors="surrogatepass"), digest_size=6).digest())
