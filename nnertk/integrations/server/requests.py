"""From a request's bytes to records: the token, and the forms of the body and the answer."""

import hmac
from base64 import b64decode
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from fastapi import HTTPException
from msgspec import Meta, Struct

from nnertk.data import Record
from nnertk.errors import InputError
from nnertk.io.datasets import to_records
from nnertk.io.json import decode_json, encode_json
from nnertk.io.reading import decode_utf8

Body = TypeVar("Body")
Keep = Literal["all", "outermost", "innermost", "non-overlapping"]


class PredictRequest(Struct, forbid_unknown_fields=True):
    """Give either `texts` or `records`."""

    texts: Annotated[list[str], Meta(description="Raw texts.", examples=[["The mayor of Velmora spoke."]])] | None = (
        None
    )
    records: Annotated[list[dict[str, Any]], Meta(description="As the lines of a JSONL file.")] | None = None
    min_score: Annotated[float, Meta(description="Leave out the mentions of a lower score.")] = 0.0
    types: Annotated[list[str], Meta(description="Give only the mentions of these types.")] | None = None
    keep: Annotated[Keep, Meta(description="Which of the mentions that overlap to give.")] = "all"

    def as_records(self) -> Iterator[Record]:
        if self.texts is not None and self.records is None:
            return to_records(self.texts, "texts")
        if self.records is not None and self.texts is None:
            return to_records(self.records, "records")
        raise InputError("the body", 'it must have either "texts" or "records"', 'Send {"texts": ["Ana left."]}.')


_RECORDS = (
    "One for each, in order, as `predict` writes them. An entity with gaps also has `char_fragments`, or in a "
    "sentence `fragments`: the start and end of each of its parts. Its own start and end are then its outer bounds."
)


class PredictResponse(Struct):
    records: Annotated[list[dict[str, Any]], Meta(description=_RECORDS)]


def schema_of(body: type[Struct]) -> dict[str, Any]:
    """A body's JSON Schema, as OpenAPI wants it."""
    _, components = msgspec.json.schema_components([body])
    return {"content": {"application/json": {"schema": components[body.__name__]}}}


def given_token(headers: Mapping[str, str]) -> str:
    """A bearer token, or the password of basic authentication, which is all that Label Studio can send."""
    scheme, _, value = headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic":
        return value.strip()
    try:
        _, _, password = b64decode(value).decode().partition(":")
    except ValueError:
        return ""
    return password


def check_token(given: str, token: str | None) -> None:
    if token and not hmac.compare_digest(given.encode(), token.encode()):
        detail = "The token is missing or wrong. Send the header 'Authorization: Bearer TOKEN'."
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def parse_body(data: bytearray, kind: type[Body]) -> Body:
    value = decode_json(decode_utf8(bytes(data), "the body"), "the body", remedy="Send one JSON object.")
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise InputError("the body", f"it is not a valid request: {error}", "/docs describes one.") from None


def json_item(value: Any) -> bytes:
    """The value after a comma. That makes a copy, as it must: orjson's own result holds 4 KB however short it is."""
    return b"," + encode_json(value)


def json_list(key: str, items: list[bytes]) -> bytes:
    """An object with one list, of results of `json_item`."""
    return b'{"%b":[%b]}' % (key.encode(), b"".join(items)[1:])
