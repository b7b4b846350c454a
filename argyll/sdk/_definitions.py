"""What the definitions of all types of Step share."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager

from argyll.model.limits import ID
from argyll.model.values.json import JsonObject
from argyll.sdk._attributes import Slots, attributes
from argyll.sdk._errors import DefinitionError
from argyll.sdk._options import CommonOptions, given, handling, names, script


def common_fields(
    id: str, inputs: Slots, outputs: Slots, options: CommonOptions, compensated: Collection[str] = ()
) -> JsonObject:
    check_ids(id, *(each if isinstance(each, str) else each[0] for each in options.get("feeds", {}).values()))
    work = given(parallelism=options.get("parallelism"), on_failure=options.get("on_failure"))
    return given(
        id=id,
        name=options.get("name"),
        description=options.get("description"),
        tags=names(options.get("tags", ())),
        strict=options.get("strict") or None,
        handling=handling(options),
        predicate=script(options.get("when")),
        attributes=attributes(inputs, outputs, options, compensated),
        work_config=work or None,
    )


def check_ids(*ids: str) -> None:
    for id in ids:
        if not (isinstance(id, str) and ID.fullmatch(id)):
            raise DefinitionError(f"{id!r} is no id: ids are 1 to 200 of A-Z a-z 0-9 _ . + -")


@contextmanager
def naming(subject: str) -> Iterator[None]:
    """Begins the text of a mistake with what it is in."""
    try:
        yield
    except DefinitionError as mistake:
        raise DefinitionError(f"{subject}: {mistake}") from None
