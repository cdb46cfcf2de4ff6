"""The routes."""

from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPBearer

from nnertk import __version__
from nnertk.data import Record
from nnertk.errors import InputError
from nnertk.inference.recognizer import Recognizer
from nnertk.inference.selection import Selection
from nnertk.integrations.server.batcher import Batcher, QueueFullError, TaggingError
from nnertk.integrations.server.label_studio import label_studio_routes
from nnertk.integrations.server.page import form_page
from nnertk.integrations.server.requests import (
    Answer,
    Question,
    check_token,
    given_token,
    parse_body,
    read_body,
    schema_of,
)
from nnertk.io.json import encode_json
from nnertk.io.reading import decode_utf8

_FAULTS = {
    401: "The token is missing or wrong.",
    413: "The body is too large.",
    422: "The body is not valid, and `detail` says why.",
    503: "Too many requests are waiting. Try again shortly.",
}


@dataclass
class Service:
    recognizer: Recognizer
    info: dict[str, Any]
    batcher: Batcher
    max_bytes: int
    token: str | None

    async def tag(self, records: list[Record], size: int) -> list[Record]:
        try:
            return await self.batcher.tag(records, size)
        except QueueFullError:
            raise HTTPException(503, _FAULTS[503], {"Retry-After": "1"}) from None
        except TaggingError:
            raise HTTPException(500, "Tagging failed. This is a fault in nnertk.") from None


def build_app(service: Service) -> FastAPI:
    app = FastAPI(title="nnertk", version=__version__, summary="Nested named entity recognition.", redoc_url=None)

    async def authorize(request: Request, _: Annotated[object, Depends(HTTPBearer(auto_error=False))]) -> None:
        check_token(given_token(request.headers), service.token)

    @app.exception_handler(InputError)
    async def refuse(_: Request, error: InputError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Whether the server is up. It needs no token."""
        return {"status": "ok"}

    for router in (_api(service), label_studio_routes(service)):
        app.include_router(router, dependencies=[Depends(authorize)] if service.token else [])
    app.include_router(_form(service), include_in_schema=False)
    return app


def _api(service: Service) -> APIRouter:
    router = APIRouter()
    responses: dict[int | str, Any] = {200: schema_of(Answer), **{k: {"description": v} for k, v in _FAULTS.items()}}

    @router.post(
        "/predict", openapi_extra={"requestBody": {"required": True, **schema_of(Question)}}, responses=responses
    )
    async def predict(request: Request) -> Response:
        """Find the mentions of texts or records."""
        question = parse_body(body := await read_body(request, service.max_bytes), Question)
        types = None if question.types is None else tuple(question.types)
        selection = Selection.checked(question.min_score, types, question.keep, service.info["types"])
        records = await service.tag(question.as_records(), len(body))
        for record in records:
            record.entities = selection(record.entities or [])
        return Response(encode_json({"records": [r.as_dict() for r in records]}), media_type="application/json")

    @router.get("/model")
    async def model() -> dict[str, Any]:
        """What `nnertk info --json` prints."""
        return service.info

    return router


def _form(service: Service) -> APIRouter:
    router = APIRouter()

    def page(fields: dict[str, str], result: Record | str, status: int = 200) -> Response:
        token = fields.get("token", "") if service.token else None
        html = form_page([] if service.token else service.info["types"], fields.get("text", ""), token, result)
        return HTMLResponse(html, status, {"Cache-Control": "no-store"})

    @router.get("/")
    async def ask() -> Response:
        return page({}, "")

    @router.post("/")
    async def show(request: Request) -> Response:
        fields: dict[str, str] = {}
        try:
            fields = dict(parse_qsl(decode_utf8(body := await read_body(request, service.max_bytes), "the form")))
            check_token(fields.get("token", ""), service.token)
            (record,) = await service.tag(Question([fields.get("text", "")]).as_records(), len(body))
        except HTTPException as error:
            return page(fields, _FAULTS[401] if error.status_code == 401 else error.detail, error.status_code)
        except InputError as error:
            return page(fields, str(error), 422)
        return page(fields, record)

    return router
