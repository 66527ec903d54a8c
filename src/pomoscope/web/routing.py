"""Routes that take and return msgspec records, so that the API and its OpenAPI description are the stored records."""

import inspect
import re
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Annotated, Any, get_type_hints

import msgspec
from fastapi import APIRouter, Depends, Request
from msgspec import Meta
from starlette.responses import Response

from pomoscope.web.refusals import Problem, RefusalError

MAX_JSON_BYTES = 1 << 20
REFERENCE = "#/components/schemas/{name}"
BINARY = {"type": "string", "format": "binary"}
# For routes whose request is one file, sent as it is.
FILE_BODY = {"requestBody": {"required": True, "content": {"application/octet-stream": {"schema": BINARY}}}}
# Where msgspec says that a field is at fault.
FIELD = re.compile(r"field `([^`]+)`|at `\$\.([^`]+)`")

Text = Annotated[str, Meta(max_length=200)]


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
        known = set(inspect.signature(endpoint).parameters) - {"request", "desk", "batch", "body"}
        options["dependencies"] = [
            *(options.get("dependencies") or ()),
            _only(known - set(re.findall(r"{(\w+)", path))),
        ]
        options.update(response_model=None, response_class=Response)
        super().add_api_route(path, endpoint, **options)


def _only(known: set[str]) -> Any:
    """A misspelt filter would otherwise give every photo, and a misspelt option its default."""

    async def check(request: Request) -> None:
        if name := next((name for name in request.query_params if name not in known), None):
            remedy = f"Choose from: {', '.join(sorted(known))}." if known else "It takes none."
            raise RefusalError(422, "unknown_parameter", f"{name}: not a parameter of this route. {remedy}", name)

    return Depends(check)


def json_body(kind: type, limit: int = MAX_JSON_BYTES) -> Any:
    async def decode(request: Request) -> Any:
        content = bytearray()
        async for chunk in request.stream():
            content += chunk
            if len(content) > limit:
                raise RefusalError(
                    413, "request_too_large", f"The request is larger than the limit of {limit >> 20} MiB for JSON."
                )
        try:
            return msgspec.json.decode(content or b"{}", type=kind)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            found = FIELD.search(str(error))
            field = found and (found[1] or found[2])
            raise RefusalError(422, "invalid", f"{field or 'The request'} cannot be read: {error}", field) from error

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
