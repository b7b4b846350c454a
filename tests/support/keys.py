"""Encryption keys, as the setting takes them."""

from base64 import b64encode

KEY, OTHER_KEY = (b64encode(bytes([number]) * 32).decode() for number in (1, 2))
