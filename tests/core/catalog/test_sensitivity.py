import pytest
from msgspec.structs import replace

from argyll.model.definitions.steps import Attribute, Handling, Role, StepType
from argyll.model.definitions.waits import WaitFor
from argyll.model.errors import Invalid
from tests.core.story import each, output, required, service, sub_flow
from tests.support.catalogs import catalog_of, feed, request, schedule, written

CHARGE = service("charge", [required("card", sensitive=True)])
GATE = replace(
    service("gate", [required("card", rename="pan")]),
    type=StepType.WAIT,
    http=None,
    wait=WaitFor(signal="go", key="c-{pan}"),
)
USES = {
    "have it indexed": service("other", [required("card", indexed=True)]),
    "have it and be memoized": service("other", gives=["card"], handling=Handling.MEMOIZED),
    "have it as a const": service("other", [Attribute("card", Role.CONST, literal='"5105"')]),
    "use it in a signal's key": GATE,
    "fold it": feed("cards", "card"),
    "have it as its key": feed("visits", "n", key="card"),
    "read a feed with it as the key": service(
        "other", ["card", Attribute("seen", Role.FEED, feed_id="per-user", feed_key="card")]
    ),
    "take it from a feed": service(
        "other", ["user", Attribute("card", Role.FEED, feed_id="per-user", feed_key="user")]
    ),
    "hold a value of it": schedule("nightly", request("plain", card=["5105"])),
}


@pytest.mark.parametrize("use", USES)
def test_whichever_comes_last_is_refused(use):
    for first, last in ((CHARGE, USES[use]), (USES[use], CHARGE)):
        catalog = catalog_of(
            service("plain"),
            service("vault", ["user"], ["card", "n"]),
            feed("per-user", "n", key="user"),
            first,
        )
        with pytest.raises(Invalid, match=f"'card' is sensitive in step 'charge', so .* can't {use}"):
            written(catalog, last)


def test_a_name_that_a_flow_step_maps_is_refused_too():
    catalog = catalog_of(CHARGE, sub_flow("pay", "charge", [required("number", rename="card")]))
    with pytest.raises(Invalid, match="'number' is sensitive through the mapping of a flow step"):
        written(catalog, service("other", [required("number", indexed=True)]))


def test_a_feeds_key_is_refused_under_an_invocation_name_too():
    catalog = catalog_of(service("charge", [required("card", rename="pan", sensitive=True)], ["n"]))
    with pytest.raises(Invalid, match=r"'card' is sensitive .* can't have it as its key"):
        written(catalog, feed("visits", "n", key="pan"))


def test_a_list_with_sensitive_elements_can_be_folded_but_not_memoized():
    catalog = catalog_of(
        service("check", [each("cards", sensitive=True)], [output("risk")]), feed("f", "risk")
    )
    with pytest.raises(Invalid, match="'risk' lists the sensitive elements of a for_each step"):
        written(catalog, service("sum", ["risk"], handling=Handling.MEMOIZED))
