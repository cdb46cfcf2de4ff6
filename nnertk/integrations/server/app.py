"""The routes."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse
from fastapi.security import HTTPBearer

from nnertk import __version__
from nnertk.data import Record
from nnertk.errors import InputError
from nnertk.inference.assembly import missing_answer
from nnertk.inference.selection import Selection
from nnertk.integrations.server.label_studio import label_studio_routes
from nnertk.integrations.server.page import Form, form_page
from nnertk.integrations.server.reference import reference_page
from nnertk.integrations.server.requests import (
    PredictRequest,
    PredictResponse,
    check_token,
    given_token,
    json_item,
    json_list,
    parse_body,
    schema_of,
)
from nnertk.integrations.server.scheduler import Steps
from nnertk.integrations.server.service import BUSY, Service
from nnertk.integrations.server.slices import collect
from nnertk.io.reading import decode_utf8

_FAULTS = {
    401: "The token is missing or wrong.",
    403: "The request is from another site's page, or names a host that is not this server.",
    408: "The request came too slowly.",
    413: "The body is too large.",
    422: "The body is not valid, and `detail` says why.",
    503: BUSY,
}
_NO_TELEMETRY: Any = dict.fromkeys(["tracing", "metrics", "logs", "auto_configure"], False)
"""FastAPI would give addresses and errors' messages to any OpenTelemetry exporter in the process."""


def build_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="nnertk",
        version=__version__,
        summary="Nested named entity recognition.",
        docs_url=None,
        redoc_url=None,
        telemetry=_NO_TELEMETRY,
    )

    async def authorize(request: Request, _: Annotated[object, Depends(HTTPBearer(auto_error=False))]) -> None:
        check_token(given_token(request.headers), service.token)

    @app.exception_handler(InputError)
    async def refuse(_: Request, error: InputError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """Whether the server is up. It needs no token."""
        return {"status": "ok"}

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return HTMLResponse(reference_page(app.openapi()))

    for router in (_api(service), label_studio_routes(service)):
        app.include_router(router, dependencies=[Depends(authorize)] if service.token else [])
    app.include_router(_form(service), include_in_schema=False)
    return app


def _api(service: Service) -> APIRouter:
    router = APIRouter()
    responses: dict[int | str, Any] = {200: schema_of(PredictResponse)}
    for status, description in _FAULTS.items():
        responses[status] = {"description": description}

    def answer(body: bytearray) -> Steps[bytes]:
        asked = parse_body(body, PredictRequest)
        types = None if asked.types is None else tuple(asked.types)
        selection = Selection.checked(asked.min_score, types, asked.keep, service.info["types"])

        def write(record: Record) -> bytes:
            record.entities = selection(record.entities or [])
            return json_item(record.as_dict())

        records = yield from collect(asked.as_records())  # All are checked before any is tagged.
        written = yield from service.tag(records, write)
        return json_list("records", written)

    @router.post(
        "/predict", openapi_extra={"requestBody": {"required": True, **schema_of(PredictRequest)}}, responses=responses
    )
    async def predict(request: Request) -> Response:
        """Find the mentions of texts or records."""
        async with service.body(request) as body:
            return Response(await service.run(request, answer(body), len(body)), media_type="application/json")

    @router.get("/model")
    async def model() -> dict[str, Any]:
        """What `nnertk info --json` prints."""
        return service.info

    return router


def _form(service: Service) -> APIRouter:
    router = APIRouter()
    drawing = ThreadPoolExecutor(1)  # A long text takes seconds to draw, and that cannot pause.

    def page(form: Form, tagged: Record | None = None, failure: str = "", status: int = 200) -> Response:
        return HTMLResponse(form_page(form, tagged, failure), status, {"Cache-Control": "no-store"})

    # The page itself needs no token, so it tells nothing of the model until that is given.
    if service.token:
        blank = Form(text="", token="", types=None, max_bytes=service.max_bytes)
    else:
        blank = Form(text="", token=None, types=service.info["types"], max_bytes=service.max_bytes)

    @router.get("/")
    async def ask() -> Response:
        return page(blank)

    @router.post("/")
    async def show(request: Request) -> Response:
        form = blank
        try:
            async with service.body(request) as body:
                fields = await asyncio.to_thread(_form_fields, body)
                token = fields.get("token", "").strip()
                form = form._replace(text=fields.get("text", ""), token=token if service.token else None)
                check_token(token, service.token)
                form = form._replace(types=service.info["types"])
                steps = service.tag(PredictRequest(texts=[form.text]).as_records(), lambda record: record)
                (tagged,) = await service.run(request, steps, len(body))
                if fault := missing_answer(tagged):
                    raise fault
                return await asyncio.get_running_loop().run_in_executor(drawing, page, form, tagged)
        except HTTPException as error:
            failure = _FAULTS[401] if error.status_code == 401 else error.detail
            return page(form, failure=failure, status=error.status_code)
        except InputError as error:
            return page(form, failure=str(error), status=422)

    return router


def _form_fields(body: bytearray) -> dict[str, str]:
    return dict(parse_qsl(decode_utf8(bytes(body), "the form")))
