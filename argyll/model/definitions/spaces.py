"""Spaces: named parts of the catalog, within which Flows are planned and Feeds are folded."""

from msgspec import Struct

from argyll.model.definitions.scripts import Script, Site, Use


class Space(Struct, frozen=True, omit_defaults=True):
    """Selects Steps by `selector` if it has one, and otherwise by `qbe`."""

    id: str
    name: str
    description: str = ""
    selector: Script | None = None
    qbe: tuple[tuple[str, ...], ...] = ()  # a Step is in when it has every tag of any one list

    @property
    def selector_site(self) -> Site | None:
        return Site(self.selector, Use.MATCH, ("value",)) if self.selector else None
