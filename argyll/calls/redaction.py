"""Keeps what a service echoes of a call's secrets out of everything that is stored."""

import re
from collections.abc import Iterable
from functools import lru_cache

from argyll.model.calls.attempts import SensitiveInCall
from argyll.model.definitions.echoes import Echoes, texts_in, texts_under
from argyll.model.values.json import Json, dumps

MASK = "[secret]"

_SHORT = 8


class Redactor:
    def __init__(
        self,
        secrets: Iterable[str] = (),
        signature: str | None = None,
        sensitive: SensitiveInCall | None = None,
    ) -> None:
        self._secrets = frozenset(secrets)
        self._signature = signature  # new for each call, so not worth compiling
        self._sensitive = sensitive

    def error(self, text: str, answer: Json = None) -> str:
        """Sensitive texts are masked in errors alone, since an output may rightly repeat one.

        `answer` is the JSON that the error quotes. If it is no object, no name says which part is sensitive.
        """
        text = self.text(text)
        if not self._sensitive:
            return text
        texts, fields = list(self._sensitive.texts), self._sensitive.fields
        if fields:
            texts += texts_under(fields, answer) if isinstance(answer, dict) else texts_in(answer)
        return Echoes(texts).masked(text)

    def text(self, text: str) -> str:
        if self._signature:
            text = text.replace(self._signature, MASK)
        return _pattern(self._secrets).sub(MASK, text) if self._secrets else text

    def value(self, value: Json) -> Json:
        return self._walk(value) if self._secrets or self._signature else value

    def _walk(self, value: Json) -> Json:
        if isinstance(value, str):
            return self.text(value)
        if isinstance(value, list):
            return [self._walk(item) for item in value]
        if isinstance(value, dict):
            return {self.text(key): self._walk(item) for key, item in value.items()}
        return value


@lru_cache(maxsize=256)
def _pattern(secrets: frozenset[str]) -> re.Pattern[str]:
    # Headers go out as UTF-8, which many servers read as Latin-1.
    forms = secrets | {secret.encode().decode("latin-1") for secret in secrets}
    return re.compile("|".join(_echoes(form) for form in sorted(forms, key=len, reverse=True)))


def _echoes(secret: str) -> str:
    """A short secret counts only as a whole word: inside a longer one it is there by chance."""
    pattern = "".join(map(_spellings, secret))
    return pattern if len(secret) >= _SHORT else f"(?<![A-Za-z0-9]){pattern}(?![A-Za-z0-9])"


def _spellings(character: str) -> str:
    """The character as it is, or as JSON, a URL or HTML would escape it."""
    if character.isascii() and character.isalnum():
        return character
    escapes = (
        f"\\{character}",
        f"\\u{ord(character):04x}",
        dumps(character)[1:-1],
        "".join(f"%{byte:02x}" for byte in character.encode()),
        "+" if character == " " else character,
        character,
    )
    return rf"(?i:&#?\w{{2,8}};|{'|'.join(map(re.escape, dict.fromkeys(escapes)))})"
