"""Requests to the endpoint that the user's file names, and to no other."""

import os
import re
from typing import Any
from weakref import finalize

import orjson

from nnertk.errors import InputError, first_line
from nnertk.io.extras import import_extra
from nnertk.taggers.llm_file import LlmFile
from nnertk.taggers.llm_prompt import REFUSED, TOO_LONG, Reply, read_reply

_NO_KEY = "none"
"""The client insists on a key, and a local server ignores it."""
_SHORTEST_SECRET = 8
"""A shorter key is a placeholder, and may be a word of the text."""
_FAULTS_OF_A_TEXT = {
    REFUSED: re.compile(r"content.(filter|policy)", re.IGNORECASE),
    TOO_LONG: re.compile(r"context.(length|size|window)", re.IGNORECASE),
}
_LONGEST_MESSAGE = 300
_KEPT = "The replies so far are kept."


class Endpoint:
    def __init__(self, file: LlmFile) -> None:
        settings = file.settings
        self._file = file
        self._key = read_key(file)
        self._openai = openai = import_extra("openai", "llm", file.path)
        self._client = openai.OpenAI(
            base_url=settings.url,
            api_key=self._key or _NO_KEY,
            timeout=settings.timeout,
            max_retries=settings.retries,
            # The client would add these from the environment, whoever the endpoint is.
            default_headers={"OpenAI-Organization": openai.Omit(), "OpenAI-Project": openai.Omit()},
            # A redirect or a proxy would take the text to a host that the file does not name.
            http_client=openai.DefaultHttpxClient(follow_redirects=False, trust_env=False),
        )
        finalize(self, self._client.close)

    def ask(self, request: dict[str, Any]) -> Reply:
        """A fault of this one text is a failed reply. One that would meet every text raises, after the retries."""
        try:
            body = self._client.chat.completions.with_raw_response.create(**request).http_response.text
        except self._openai.APIStatusError as error:
            for failure, pattern in _FAULTS_OF_A_TEXT.items():
                if error.status_code in (400, 413, 422) and pattern.search(error.response.text):
                    return Reply([], failure)
            said = self._quoted(error.response.text)
            raise self._error(f"answered {error.status_code} {said}", self._remedy(error.status_code)) from None
        except self._openai.APIError as error:
            reason = self._without_key(first_line(error.__cause__ or error))
            raise self._error(f"does not answer ({reason})", "Check the url, the server and the timeout.") from None
        try:
            return read_reply(orjson.loads(self._without_key(body))["choices"][0])
        except (ValueError, LookupError, TypeError, AttributeError):
            cause = f"gave no chat completion, but: {self._quoted(body)}"
            raise self._error(cause, "If that names no cause, check the url, which usually ends in /v1.") from None

    def _quoted(self, body: str) -> str:
        return " ".join(self._without_key(body).split())[:_LONGEST_MESSAGE]

    def _remedy(self, status: int) -> str:
        if status < 400:
            return "nnertk follows no redirect. If you trust the new address, write it as the url."
        if status in (401, 403):
            return f"Put a valid key in {self._file.settings.key_name or 'a variable that key_variable names'}."
        if status == 429:
            return "Lower concurrency or raise retries, and repeat the command."
        if status >= 500:
            return "Repeat the command when the server is well."
        return "Check the url, the model and [parameters], and that the server takes a JSON schema."

    def _error(self, cause: str, remedy: str) -> InputError:
        return InputError(self._file.path, f"{self._file.settings.url} {cause}".strip(), f"{remedy} {_KEPT}")

    def _without_key(self, text: str) -> str:
        """A server may quote the key."""
        return text.replace(self._key, "[the key]") if len(self._key) >= _SHORTEST_SECRET else text


def read_key(file: LlmFile) -> str:
    """It is empty if there is none."""
    variable = file.settings.key_name
    key = os.environ.get(variable, "").strip() if variable else ""
    if not key.isascii() or not key.isprintable():
        raise InputError(variable, "the key has a character that HTTP cannot send", "Copy it again.")
    return key
