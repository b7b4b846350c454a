"""JWTs of a real OpenID provider, and tokens that only look like them."""

import time

import jwt
import pytest

from argyll.model.operations.access import AccessRole
from argyll.settings import SignOn
from tests.support import Api, Stack, until
from tests.support.sign_on import AUDIENCE, Issuer, new_key
from tests.web.clients import Socket, refusal
from web.sign_on import holder_by

ROOT = "root-token"
PROGRAMS = {
    "ana": {
        "email": "ana@example.com",
        "groups": ["finance"],
        "realm": {"roles": ["other", "argyll:default:reader", "argyll:default:operator"]},
    },
    "deploy": {"realm": {"roles": ["argyll:*:admin"]}},
    "neighbour": {"realm": {"roles": ["argyll:billing:admin"]}},
    "signer": {"realm": {"roles": ["argyll:*:approver", "argyll:default:reader"]}},
    "nobody": {},
}


@pytest.fixture(scope="module")
def signed_on(tmp_path_factory):
    issuer = Issuer(tmp_path_factory.mktemp("issuer"), PROGRAMS)
    settings = issuer.environ | {
        "ARGYLL_OIDC_ISSUER": f"{issuer.url}/",
        "ARGYLL_OIDC_ROLES_CLAIM": "realm.roles",
    }
    with Stack("web", ARGYLL_API_TOKENS=f"admin:{ROOT}", LOG_LEVEL="debug", **settings) as stack, issuer:
        yield stack, issuer


def access(stack, token):
    return Api(stack.url, token).get("/engine/access")


def test_the_claims_give_the_name_the_role_and_the_groups(signed_on):
    stack, issuer = signed_on
    assert access(stack, token := issuer.token("ana")).json() == {
        "name": "ana@example.com",
        "role": "operator",
        "groups": ["finance"],
        "namespaces": ["default"],
    }
    assert "needs the role admin" in refusal(Api(stack.url, token).get("/engine/tokens"), 403)
    assert access(stack, issuer.token("deploy")).json().items() >= {"name": "deploy", "role": "admin"}.items()
    for stranger, hint in [("nobody", ""), ("neighbour", ", only in: billing")]:
        told = refusal(access(stack, issuer.token(stranger)), 403)
        assert told == f"the token has no role in this namespace{hint}"
    assert token.split(".")[2] not in stack.logs()


def test_any_other_token_gets_the_same_401_and_no_try_costs_the_issuer_a_request(signed_on):
    stack, issuer = signed_on
    good = issuer.token("deploy")
    claims, ours = jwt.decode(good, options={"verify_signature": False}), jwt.PyJWK(issuer.keys[0])
    other = jwt.PyJWK(new_key("other"))

    def signed(key=ours, algorithm="RS256", kid=ours.key_id, **changed):
        kept = {name: value for name, value in (claims | changed).items() if value is not None}
        return jwt.encode(kept, key, algorithm, {"kid": kid})

    bad = [
        issuer.token("deploy", audience="urn:another:api"),
        signed(iss="https://another.example"),
        signed(exp=int(time.time()) - 1),
        signed(nbf=int(time.time()) + 600),
        *(signed(**{name: None}) for name in ("exp", "aud", "iss", "sub")),
        signed(exp=[]),
        signed(exp=float("inf")),
        signed(sub="de\x00ploy"),
        signed(other),
        signed(None, "none"),
        signed(issuer.keys[0]["n"], "HS256"),
        ".".join([*signed(sub="ana").split(".")[:2], good.split(".")[2]]),
        good[:-4],
        "a.b.c",
        *(signed(other, kid=f"unknown-{n}") for n in range(20)),
    ]
    assert access(stack, signed()).ok
    began, before = time.monotonic(), issuer.times_asked_for_keys
    assert [refusal(access(stack, token), 401) for token in bad] == ["the token is not valid"] * len(bad)
    assert issuer.times_asked_for_keys - before <= 1 + (time.monotonic() - began) / 3


def test_to_approve_everywhere_shows_no_metrics_of_other_namespaces(signed_on):
    stack, issuer = signed_on
    assert stack.api.post("/engine/namespaces", {"id": "payroll"}).ok
    root, signer = (Api(stack.url, issuer.token(each)).get("/metrics") for each in ("deploy", "signer"))
    assert "payroll" in root.text
    assert signer.ok
    assert "payroll" not in signer.text


def test_a_socket_closes_when_its_token_expires(signed_on):
    stack, issuer = signed_on
    token = issuer.token("ana", seconds=5)
    with Socket(stack.url, header=[f"Authorization: Bearer {token}"]) as socket:
        assert socket.subscribe(["flow", "quiet"]) == []  # so that no event comes before the close
        assert socket.raw.recv_data()[1][:2] == (1008).to_bytes(2)
    assert refusal(access(stack, token), 401)


def test_keys_may_rotate_and_an_issuer_that_is_down_harms_no_other_token(signed_on):
    stack, issuer = signed_on
    stored = stack.api.post("/engine/tokens", {"name": "app", "role": "reader"}).json()["token"]
    used, unused = issuer.token("ana"), issuer.token("deploy")
    assert access(stack, used).ok
    issuer.stop()
    issuer.keys = [new_key("second")]
    issuer.start()
    rotated = issuer.token("ana")
    issuer.stop()

    until(lambda: access(stack, rotated).status_code == 503)
    assert [access(stack, token).status_code for token in (ROOT, stored, used, unused)] == [200] * 4

    issuer.start()
    until(lambda: access(stack, rotated).ok)
    assert [access(stack, token).status_code for token in (used, unused)] == [401] * 2


def test_a_new_key_may_have_the_id_of_the_old_one(signed_on):
    stack, issuer = signed_on
    assert access(stack, old := issuer.token("ana")).ok
    issuer.stop()
    issuer.keys = [new_key(issuer.keys[0]["kid"])]
    issuer.start()
    rotated = issuer.token("ana")
    until(lambda: access(stack, rotated).ok)
    assert refusal(access(stack, old), 401)


def holder_with(roles_claim="roles", **claims):
    settings = SignOn("https://issuer.example", AUDIENCE, roles_claim, "groups", None, "")
    return holder_by({"sub": "u-17", "exp": 1} | claims, settings)


@pytest.mark.parametrize(
    ("path", "claims"),
    [
        ("roles", {"roles": ["argyll:a:admin", "argyll:b:boss", "other:b:admin", "argyll:b", 7, None]}),
        ("scope", {"scope": "openid argyll:a:admin"}),
        ("https://example.com/roles", {"https://example.com/roles": ["argyll:a:admin"]}),
        ("access.my.app.roles", {"access": {"my.app": {"roles": ["argyll:a:admin"]}, "my": []}}),
    ],
)
def test_roles_are_found_as_issuers_write_them(path, claims):
    assert holder_with(path, **claims).roles == (("a", AccessRole.ADMIN),)


def test_an_address_that_is_not_verified_names_nobody():
    assert holder_with(email="ana@example.com", email_verified=False).name == "u-17"


def test_a_person_has_the_highest_role_of_a_namespace_and_may_approve_beside_it():
    holder = holder_with(roles=["argyll:*:reader", "argyll:a:admin", "argyll:b:approver"])
    callers = [holder.caller_in(namespace) for namespace in "abc"]
    assert [(str(each.role), str(each.root_role), each.is_approver) for each in callers] == [
        ("admin", "reader", False),
        ("reader", "reader", True),
        ("reader", "reader", False),
    ]
