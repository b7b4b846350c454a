"""The stored form of letters."""

from argyll.model.flows.messages import Letter, Offer, Report
from argyll.model.values.json import loads
from argyll.store.changes import Change, DueRow
from argyll.store.forms import upgrading
from argyll.store.forms.encryption import Keys
from argyll.store.forms.structs import encode, from_json


def text_of(row: DueRow, change: Change) -> str | None:
    if row.letter is None:
        return None
    has_values = isinstance(row.letter, Offer) or (isinstance(row.letter, Report) and row.letter.response)
    text = encode(row.letter)
    return change.flow.keys.encrypt(text, row.flow) if change.is_sensitive and has_values else text


def read(text: str, flow: bytes, keys: Keys) -> Letter:
    letter: Letter = from_json(upgrading.letter(loads(keys.decrypt(text, flow))), Letter)  # type: ignore[arg-type]
    return letter
