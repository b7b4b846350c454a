"""Owners: whose mark a definition has, who may replace it, and what pruning deletes.

| A write gives a definition that is | Unmarked, or its own | Another owner's     | The same, with take_over |
| ---------------------------------- | -------------------- | ------------------- | ------------------------ |
| New, or changed                    | Stored and marked    | A 409               | Stored and marked        |
| As it is stored                    | Marked               | Left, and not taken | Marked                   |

So two owners may each list what they share, such as a Connection. A write with no owner marks with none.
"""

from collections.abc import Iterable
from typing import NamedTuple

from argyll.core.catalog.revising import is_changed
from argyll.model.definitions.catalog import Catalog, Definition, Edits, Marks, Ref
from argyll.model.errors import Conflict


class Ownership(NamedTuple):
    owner: str | None = None
    take_over: bool = False
    prune: bool = False


def marks(catalog: Catalog, given: Iterable[Definition], edits: Edits, asked: Ownership) -> Marks:
    """Those that change."""
    found, refused = {}, []
    for ref in map(Ref.to, given):
        if (owner := catalog.owners.get(ref)) == asked.owner:
            continue
        if owner is None or asked.take_over:
            found[ref] = asked.owner
        elif (new := edits.get(ref)) and is_changed(catalog.get(*ref), new):
            refused.append(f"{ref} belongs to the owner {owner!r}")
    if refused:
        raise Conflict(f"{'; '.join(refused)}: change it as that owner, or give take_over=true")
    return found


def pruned(catalog: Catalog, given: Iterable[Definition], asked: Ownership) -> list[Ref]:
    if not asked.prune:
        return []
    own = {ref for ref, owner in catalog.owners.items() if owner == asked.owner}
    return sorted(own.difference(map(Ref.to, given)))
