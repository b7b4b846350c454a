"""Encrypting stored texts with AES-GCM.

An encrypted text is `!`, its key's id, a colon, and the nonce and ciphertext in base64. No other stored text
begins with `!`. A record's goes on with a space and the record's masked form, which needs no key.
"""

import os
from base64 import b64decode, b64encode
from collections.abc import Iterable, Sequence

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDFExpand

from argyll.model.definitions.sensitive import HOW_TO_MAKE_ONE, KEY_BYTES, KEYS_VARIABLE
from argyll.model.errors import Undecryptable

MARK = "!"

_NONCE_BYTES = 12
_ID_BYTES = 4


def new_key() -> bytes:
    return AESGCM.generate_key(8 * KEY_BYTES)


def is_encrypted(text: str) -> bool:
    return text.startswith(MARK)


def masked_form(text: str) -> str:
    return text.partition(" ")[2] if is_encrypted(text) else text


class Keys:
    """The first encrypts, and any decrypts.

    Each `owner`, a Flow or a signal, gets a key derived for it. So a text is of no use in another's row, and
    no key comes near the 2**32 texts at which random nonces may repeat.
    """

    def __init__(self, keys: Sequence[bytes] = ()) -> None:
        self._keys = {_derived(key, b"id")[:_ID_BYTES].hex(): key for key in keys}

    def __bool__(self) -> bool:
        return bool(self._keys)

    @property
    def first_id(self) -> str:
        self.check_any()
        return next(iter(self._keys))

    def check_any(self) -> None:
        if not self._keys:
            raise Undecryptable(f"an encryption key, and {KEYS_VARIABLE} is not set: {HOW_TO_MAKE_ONE}")

    def check_has(self, key_ids: Iterable[str]) -> None:
        for key_id in key_ids:
            if key_id not in self._keys:
                raise Undecryptable(f"the encryption key {key_id}, which is missing from {KEYS_VARIABLE}")

    def encrypt(self, text: str, owner: bytes) -> str:
        nonce = os.urandom(_NONCE_BYTES)
        encrypted = self._cipher(self.first_id, owner).encrypt(nonce, text.encode(), None)
        return f"{MARK}{self.first_id}:{b64encode(nonce + encrypted).decode()}"

    def decrypt(self, text: str, owner: bytes) -> str:
        """A text that is not encrypted comes back as it is. Raises Undecryptable."""
        if not is_encrypted(text):
            return text
        key_id, _, encoded = text.partition(" ")[0].removeprefix(MARK).partition(":")
        if len(key_id) == 2 * _ID_BYTES:
            self.check_has([key_id])
        try:
            raw = b64decode(encoded, validate=True)
            return self._cipher(key_id, owner).decrypt(raw[:_NONCE_BYTES], raw[_NONCE_BYTES:], None).decode()
        except (InvalidTag, KeyError, ValueError):
            raise Undecryptable(
                "a value to be restored from a backup: it has been altered, and fails to decrypt"
            ) from None

    def under_first(self, text: str, owner: bytes) -> str:
        """The same text encrypted with the first key, and with any masked form that it had."""
        masked = masked_form(text) if is_encrypted(text) else ""
        return f"{self.encrypt(self.decrypt(text, owner), owner)} {masked}".rstrip()

    def _cipher(self, key_id: str, owner: bytes) -> AESGCM:
        return AESGCM(_derived(self._keys[key_id], b"encrypt/" + owner))


NO_KEYS = Keys()


def _derived(key: bytes, purpose: bytes) -> bytes:
    return HKDFExpand(SHA256(), KEY_BYTES, purpose).derive(key)
