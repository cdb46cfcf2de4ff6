"""The TOML file that names an LLM, read and checked."""

import re
from pathlib import Path
from typing import Annotated, Any, NamedTuple
from urllib.parse import urlsplit

import msgspec

from nnertk.errors import InputError, suggest
from nnertk.io.config_files import read_toml

_EXAMPLE = 'url = "http://127.0.0.1:8080/v1", model = "NAME", and under [types] lines such as PER = "a person"'
_KEY_NAMES = ("key", "api_key", "apikey", "token")
_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*|")
_GIVEN_OPENAIS_KEY = ("api.openai.com", "localhost", "127.0.0.1", "::1")
_OWN_PARAMETERS = ("model", "messages", "response_format", "stream", "n")


class LlmSettings(msgspec.Struct, frozen=True):
    url: str
    model: Annotated[str, msgspec.Meta(min_length=1)]
    types: Annotated[dict[str, str], msgspec.Meta(min_length=1)]
    """Each one's description."""
    instructions: str = ""
    examples: str = ""
    cache: str = ""
    key_variable: str | None = None
    concurrency: Annotated[int, msgspec.Meta(ge=1, le=256)] = 8
    retries: Annotated[int, msgspec.Meta(ge=0)] = 2
    timeout: Annotated[float, msgspec.Meta(gt=0)] = 120.0
    parameters: dict[str, Any] = msgspec.field(default_factory=lambda: {"temperature": 0, "max_tokens": 1024})
    """They go into each request as they are."""

    @property
    def key_name(self) -> str:
        """The variable that holds the key. OpenAI's goes to no other remote host, unless the file names it."""
        if self.key_variable is not None:
            return self.key_variable
        return "OPENAI_API_KEY" if urlsplit(self.url).hostname in _GIVEN_OPENAIS_KEY else ""


class LlmFile(NamedTuple):
    path: Path
    settings: LlmSettings

    @property
    def examples(self) -> Path | None:
        return self._beside(self.settings.examples) if self.settings.examples else None

    @property
    def cache(self) -> Path:
        return self._beside(self.settings.cache or f"{self.path.stem}.cache.sqlite")

    @property
    def files(self) -> list[Path]:
        return list(filter(None, [self.path, self.examples, self.cache]))

    def _beside(self, name: str) -> Path:
        return self.path.absolute().parent / Path(name).expanduser()


def read_llm_file(path: Path) -> LlmFile:
    """No message quotes a value of the file, since that might be a key."""
    values = read_toml(path)
    _refuse_misplaced(values, path)
    for name in values:
        if name not in LlmSettings.__struct_fields__:
            remedy = suggest(name, LlmSettings.__struct_fields__)
            raise InputError(_place(path, name), f"an LLM's file has no setting '{name}'", remedy)
    try:
        settings = msgspec.convert(values, LlmSettings)
    except msgspec.ValidationError as error:
        named = re.search(r"`\$\.(\w+)", str(error))
        place = _place(path, named[1]) if named else path
        raise InputError(place, f"this does not describe an LLM: {error}", f"Write {_EXAMPLE}.") from None
    _check(settings, path)
    return LlmFile(path, settings)


def _refuse_misplaced(values: dict[str, Any], path: Path) -> None:
    """A line that is added at the file's end falls into its last table, and would be sent with each request."""
    for table, contents in values.items():
        if table.lower() in _KEY_NAMES:
            raise _key_error(path, table)
        for name in contents if isinstance(contents, dict) else ():
            if name in _KEY_NAMES or name.lower().endswith("api_key"):  # A type may well be called KEY or TOKEN.
                raise _key_error(path, name)
            if name in LlmSettings.__struct_fields__ and name not in values:
                cause = f"the setting '{name}' stands under [{table}], so it would be sent as a part of that"
                remedy = f"Move it above [{table}]. If it is meant as a type, write it in capitals."
                raise InputError(_place(path, name), cause, remedy)


def _key_error(path: Path, name: str) -> InputError:
    remedy = "Remove it, and set OPENAI_API_KEY, or the variable that key_variable names. Write a type in capitals."
    return InputError(_place(path, name), "a key does not belong in a file", remedy)


def _check(settings: LlmSettings, path: Path) -> None:
    if fault := _url_fault(settings.url):
        raise InputError(_place(path, "url"), fault, 'Write it as in url = "http://127.0.0.1:8080/v1".')
    if not _VARIABLE.fullmatch(settings.key_name):
        remedy = 'Give a name in capitals, not the key itself, or "" to send no key.'
        raise InputError(_place(path, "key_variable"), "this is not the name of a variable", remedy)
    for name, description in settings.types.items():
        if not name or name != name.strip() or not description.strip():
            cause = f"the type '{name}' needs a description, and a name with no space at its ends"
            raise InputError(_place(path, name), cause, 'Write it as in PER = "a person".')
    for name in _OWN_PARAMETERS:
        if name in settings.parameters:
            raise InputError(path, f"nnertk sets the parameter '{name}' itself", "Remove it from [parameters].")


def _url_fault(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_address = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_address = False
    if not is_address or not url.isprintable() or " " in url:
        return "the url is not an http or https address"
    if "@" in parts.netloc or parts.query or parts.fragment:
        return "the url has a password or a query, and would show it in messages"
    if parts.path.rstrip("/").endswith("/chat/completions"):
        return "the url must stop before /chat/completions"
    return ""


def _place(path: Path, key: str) -> str:
    """The file, with the line that sets the key if that can be found."""
    pattern = re.compile(rf"""\s*\[?["']?{re.escape(key)}["']?\s*[=\]]""")
    lines = path.read_text(encoding="utf-8", errors="replace").splitlines()
    return next((f"{path}:{number}" for number, line in enumerate(lines, 1) if pattern.match(line)), str(path))
