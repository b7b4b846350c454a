"""The headers that a Step adds to its calls, and the secrets they may refer to."""

import re
from base64 import b64decode
from collections.abc import Iterable, Mapping

from argyll.model.definitions.sensitive import SECRET_MASK
from argyll.model.errors import Invalid

SECRET_PREFIX = "ARGYLL_SECRET_"

_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
_SECRET = re.compile(rf"\$\{{({SECRET_PREFIX}[A-Za-z0-9_]+)\}}")
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]")
_CREDENTIAL = "auth(?!or(?!i))|cookie|credential|key|passw|secret|signature|token"
_CARRIES_CREDENTIAL = re.compile(_CREDENTIAL, re.IGNORECASE)
_KEY_IN_QUERY = re.compile(rf"([?&][\w.-]*(?:{_CREDENTIAL})[\w.-]*=)[^&{{]+(?=&|$)", re.IGNORECASE)
_LOGIN = re.compile(r"(?<=://)[^/?#]*@")
_FRAMING = frozenset(
    {"connection", "content-length", "expect", "keep-alive", "te", "trailer", "transfer-encoding", "upgrade"}
)


def is_secret_reference(text: str) -> bool:
    return bool(_SECRET.fullmatch(text))


def variables_in(text: str) -> list[str]:
    """The names of the secrets that it refers to."""
    return _SECRET.findall(text)


def check_header(name: str, value: str) -> None:
    """Of a header in a definition, which may refer to secrets."""
    check_plain_header(name, value)
    if not is_template(value):
        raise Invalid(f"the header {name} may use ${{...}} only in the form ${{{SECRET_PREFIX}NAME}}")


def is_template(text: str) -> bool:
    """Whether it is printable, and has `${...}` only as references to secrets."""
    return not _UNPRINTABLE.search(text) and "${" not in _SECRET.sub("_", text)


def check_plain_header(name: str, value: str) -> None:
    """Errors never quote the value, in case someone has pasted a secret into it."""
    if not _NAME.fullmatch(name):
        raise Invalid(f"the header name {name[:200]!r} must be letters, digits and punctuation such as -")
    if name.lower().startswith("argyll-"):
        raise Invalid(f"the header {name} cannot be set: names that start with Argyll- are the engine's")
    if name.lower() == "idempotency-key":
        raise Invalid(f"the header {name} cannot be set: it carries each Work Item's receipt token")
    if name.lower() in _FRAMING:
        raise Invalid(f"the header {name} cannot be set: it governs how the request is sent")
    if _UNPRINTABLE.search(value):
        raise Invalid(f"the header {name} has a line break or another unprintable character")


def merged(headers: Mapping[str, str], added: Mapping[str, str]) -> dict[str, str]:
    """An added header replaces one of the same name, in any case."""
    replaced = {name.lower() for name in added}
    return {name: value for name, value in headers.items() if name.lower() not in replaced} | dict(added)


def fill_in(text: str, environ: Mapping[str, str]) -> str:
    """The text with its secrets filled in. A secret's own text is never searched for more."""
    return _SECRET.sub(lambda found: _secret(found[1], environ), text)


def resolve(headers: Iterable[tuple[str, str]], environ: Mapping[str, str]) -> dict[str, str]:
    return {name: fill_in(value, environ) for name, value in headers}


def secrets_in(headers: Iterable[tuple[str, str]], environ: Mapping[str, str]) -> list[str]:
    """The secrets that `resolve` fills in, as far as this environment has them."""
    variables = (variable for _, value in headers for variable in variables_in(value))
    return [secret for variable in variables if (secret := environ.get(variable, "").strip())]


def signing_key(secret: str) -> bytes:
    """The key for Standard Webhooks signatures. Raises ValueError unless the secret is one, in base64.

    Given the text, the library would skip whatever is not base64, and sign with the little that is left.
    """
    encoded = secret.removeprefix("whsec_").rstrip("=")
    if not (key := b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)):
        raise ValueError("the key is empty")
    return key


def _secret(variable: str, environ: Mapping[str, str]) -> str:
    # A secret that was read from a file usually ends in a newline.
    if not (secret := environ.get(variable, "").strip()):
        raise Invalid(f"the secret {variable} is not set in the worker's environment")
    if _UNPRINTABLE.search(secret):
        raise Invalid(f"the secret {variable} has a line break or another unprintable character")
    return secret


def without_credential(name: str, value: str) -> str:
    """A header's value, for those who may not see a key that was written into a definition."""
    if not _CARRIES_CREDENTIAL.search(name) or _SECRET.search(value):
        return value
    return SECRET_MASK


def without_login(url: str) -> str:
    """The same for a URL's user and password, and for a key in its query."""
    return _KEY_IN_QUERY.sub(rf"\1{SECRET_MASK}", _LOGIN.sub(f"{SECRET_MASK}@", url))


def check_is_not_hidden(text: str) -> None:
    """Or a definition that a reader had exported would replace a key by its mask."""
    if SECRET_MASK in text:
        raise Invalid(f"has {SECRET_MASK} in place of a key, which only an admin is shown")
