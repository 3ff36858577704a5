"""Translate with Google Cloud Translation (Basic, v2). This sends the texts to Google."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import requests
import tenacity

from misinfo_cli.core.errors import InputError, TryLaterError
from misinfo_cli.core.progress import track

log = logging.getLogger(__name__)

KEY_VARIABLE, URL_VARIABLE = "GOOGLE_TRANSLATE_API_KEY", "MISINFO_TRANSLATE_URL"
ENDPOINT = "https://translation.googleapis.com/language/translate/v2"

# Google's limit on a request's texts, and its advice on their characters.
_TEXTS, _CHARACTERS = 128, 5000
# The waits add up to more than the minute that a rate limit lasts.
_ATTEMPTS, _WAIT = 7, tenacity.wait_exponential(max=32)
_RESUME = "Run the same command later: what is translated is in the cache."


class _Busy(TryLaterError):
    """A fault that a short wait may cure."""


@dataclass
class GoogleTranslator:
    """The key travels in a header, so that it is in no address that a log or an error quotes."""

    key: str = field(repr=False)
    url: str = ENDPOINT

    longest = _CHARACTERS
    by_sentence = False

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[!-~]+", self.key):
            raise InputError(f"Set {KEY_VARIABLE} to your Cloud Translation API key, and no more.")
        if not (self.url.startswith("https://") or self._is_local):
            raise InputError(f"{URL_VARIABLE} must start with https://, or the key is exposed.")

    @classmethod
    def from_environment(cls) -> GoogleTranslator:
        key = os.environ.get(KEY_VARIABLE, "").strip()
        return cls(key, os.environ.get(URL_VARIABLE) or ENDPOINT)

    def identity(self, lang: str) -> str:
        """Google finds each text's language itself."""
        return self.url

    def translate(self, texts: Sequence[str], lang: str) -> Iterator[dict[str, str]]:
        log.info(f"Sending {sum(map(len, texts)):,} characters to Google, which charges for them.")
        retrying = tenacity.Retrying(
            retry=tenacity.retry_if_exception_type(_Busy),
            stop=tenacity.stop_after_attempt(_ATTEMPTS),
            wait=_WAIT,
            reraise=True,
        )
        with requests.Session() as session:
            session.trust_env = not self._is_local  # a proxy can't reach this machine
            for batch in track(_requests(texts), "Translating"):
                yield retrying(self._ask, session, batch)

    @property
    def _is_local(self) -> bool:
        return urlsplit(self.url).hostname in ("localhost", "127.0.0.1", "::1")

    def _ask(self, session: requests.Session, texts: Sequence[str]) -> dict[str, str]:
        try:
            # With no source, Google tells the two Chinese scripts apart itself.
            answer = session.post(
                self.url,
                json={"q": texts, "target": "en", "format": "text"},
                headers={"X-Goog-Api-Key": self.key},
                timeout=(10, 60),
                allow_redirects=False,  # the key would follow
            )
        except requests.RequestException as error:
            raise _Busy(f"Could not reach Google ({type(error).__name__}). {_RESUME}") from None
        if answer.status_code != 200:
            raise self._refusal(answer)
        try:
            found: Any = answer.json()["data"]["translations"]
            pairs = zip(texts, found, strict=True)
            return {text: row["translatedText"].strip() for text, row in pairs}
        except ValueError, LookupError, TypeError, AttributeError:
            raise TryLaterError(
                f"Google's answer is not one translation a text. {_RESUME}"
            ) from None

    def _refusal(self, answer: requests.Response) -> Exception:
        try:
            message = str(answer.json()["error"]["message"])
        except ValueError, LookupError, TypeError:
            message = answer.reason or ""
        # Some of Google's messages quote the key.
        message = " ".join(message.replace(self.key, "[key]").split())[:300].rstrip(".")
        status = answer.status_code
        said = f"Google answered {status}: {message}."
        # Both quotas come as 403, and only the message tells them from a bad key.
        if "daily limit" in message.lower():
            return TryLaterError(f"{said} {_RESUME}")
        if status == 429 or status >= 500 or "rate limit" in message.lower():
            return _Busy(f"{said} {_RESUME}")
        return InputError(
            f"{said} Check {KEY_VARIABLE}, and that its project has the API and billing turned on."
        )


def _requests(texts: Sequence[str]) -> list[list[str]]:
    batches: list[list[str]] = []
    room = 0
    for text in texts:
        if len(text) > room or len(batches[-1]) == _TEXTS:
            batches.append([])
            room = _CHARACTERS
        batches[-1].append(text)
        room -= len(text)
    return batches
