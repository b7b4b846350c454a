"""The stored form of letters."""

from argyll.model.flows.messages import Letter, Offer, Report
from argyll.model.values.json import loads
from argyll.store.forms import upgrading
from argyll.store.forms.encryption import Keys
from argyll.store.forms.structs import encode, from_json


def text_of(letter: Letter, flow: bytes, keys: Keys | None) -> str:
    """With `keys`, a letter that has users' values is encrypted."""
    has_values = isinstance(letter, Offer) or (isinstance(letter, Report) and letter.response)
    return keys.encrypt(encode(letter), flow) if keys is not None and has_values else encode(letter)


def read(text: str, flow: bytes, keys: Keys) -> Letter:
    letter: Letter = from_json(upgrading.letter(loads(keys.decrypt(text, flow))), Letter)  # type: ignore[arg-type]
    return letter
