"""Routes that take and return msgspec records, so that the API and its OpenAPI description are the stored records."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, get_type_hints

import msgspec
from fastapi import APIRouter, Depends, HTTPException, Request
from msgspec import Struct
from starlette.responses import Response

MAX_JSON_BYTES = 1 << 20
REFERENCE = "#/components/schemas/{name}"
BINARY = {"type": "string", "format": "binary"}
# For routes whose request is one file, sent as it is.
FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {"schema": BINARY}}}}


class Problem(Struct):
    """What went wrong, and what to do about it."""

    detail: str


class Router(APIRouter):
    """A route's return annotation is its reply, and its parameter `body` its request."""

    def __init__(self, tag: str) -> None:
        super().__init__(tags=[tag])
        self.records: dict[str, dict[str, Any]] = {}

    def add_api_route(self, path: str, endpoint: Callable[..., Any], **options: Any) -> None:
        hints = get_type_hints(endpoint)
        self.records[endpoint.__name__] = {"body": hints["body"]} if "body" in hints else {}
        if hints["return"] not in (Response, type(None)):
            self.records[endpoint.__name__]["reply"] = hints["return"]
            endpoint = _encoding(endpoint)
        options.update(response_model=None, response_class=Response)
        super().add_api_route(path, endpoint, **options)


def json_body(kind: type) -> Any:
    async def decode(request: Request) -> Any:
        content = bytearray()
        async for chunk in request.stream():
            content += chunk
            if len(content) > MAX_JSON_BYTES:
                raise HTTPException(413, "The request is larger than the limit of 1 MiB for JSON.")
        try:
            return msgspec.json.decode(content or b"{}", type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise HTTPException(422, f"The request is not as /openapi.json describes it: {error}") from error

    return Depends(decode)


def file_reply(media_type: str) -> dict[int | str, dict[str, Any]]:
    return {200: {"content": {media_type: {"schema": BINARY}}}}


def describe(document: dict[str, Any], routers: Iterable[Router]) -> dict[str, Any]:
    """Add the records' schemas to FastAPI's OpenAPI document."""
    records = {name: kinds for router in routers for name, kinds in router.records.items()}
    kinds = [Problem, *(kind for each in records.values() for kind in each.values())]
    schemas, components = msgspec.json.schema_components(kinds, ref_template=REFERENCE)
    content = {kind: {"application/json": {"schema": schema}} for kind, schema in zip(kinds, schemas, strict=True)}
    for operation in (operation for path in document["paths"].values() for operation in path.values()):
        own, responses = records[operation["operationId"]], operation["responses"]
        responses.pop("422", None)
        responses["default"] = {"description": "A refusal or failure", "content": content[Problem]}
        if "reply" in own:
            responses["200"]["content"] = content[own["reply"]]
        if "body" in own:
            operation["requestBody"] = {"content": content[own["body"]]}
    token = {"type": "http", "scheme": "bearer", "description": "Needed only after `pomoscope serve --network`."}
    document["components"] = {"schemas": components, "securitySchemes": {"token": token}}
    return document | {"security": [{}, {"token": []}]}


def _encoding(endpoint: Callable[..., Any]) -> Callable[..., Any]:
    def reply(value: object) -> Response:
        return Response(msgspec.json.encode(value), media_type="application/json")

    async def awaiting(**arguments: Any) -> Response:
        return reply(await endpoint(**arguments))

    def calling(**arguments: Any) -> Response:
        return reply(endpoint(**arguments))

    return wraps(endpoint)(awaiting if inspect.iscoroutinefunction(endpoint) else calling)
