"""The setting that holds the encryption keys."""

KEYS_VARIABLE = "ARGYLL_ENCRYPTION_KEYS"
KEY_BYTES = 32
HOW_TO_MAKE_ONE = f"make one with `openssl rand -base64 32`, and give it to every process in {KEYS_VARIABLE}"
