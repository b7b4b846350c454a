"""Keeps what a service echoes of a call's secrets and sensitive values out of the call's errors."""

from collections.abc import Iterable

from argyll.model.calls.attempts import SensitiveInCall
from argyll.model.definitions.echoes import Echoes, Secrets, texts_in, texts_under
from argyll.model.values.json import Json


class Redactor:
    """An output may rightly repeat either. So `secrets` go along with it, and the rules see to it."""

    def __init__(
        self,
        secrets: Iterable[str] = (),
        signature: str | None = None,
        sensitive: SensitiveInCall | None = None,
    ) -> None:
        self.secrets = Secrets(frozenset(secrets), signature)
        self._sensitive = sensitive

    def error(self, text: str, answer: Json = None) -> str:
        """`answer` is the JSON that the error quotes. If it is no object, no name says what is sensitive."""
        text = self.secrets.masked(text)
        if not self._sensitive:
            return text
        texts, fields = list(self._sensitive.texts), self._sensitive.fields
        if fields:
            texts += (
                texts_under(fields, answer) if isinstance(answer, dict) else texts_in(answer, words=False)
            )
        return Echoes(texts).masked(text)
