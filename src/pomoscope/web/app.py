"""Putting the routes, the static page and the guard together."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from msgspec.structs import asdict
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, JSONResponse
from starlette.staticfiles import StaticFiles

from pomoscope import __version__
from pomoscope.errors import PomoscopeError
from pomoscope.storage.disk import is_disk_full
from pomoscope.web.access import Access, Guard
from pomoscope.web.desk import Desk
from pomoscope.web.refusals import Problem, RefusalError
from pomoscope.web.routes import (
    audits,
    batches,
    comparisons,
    downloads,
    files,
    folders,
    frames,
    galleries,
    photos,
    surveys,
    teaching,
    welcome,
)
from pomoscope.web.routing import describe

STATIC = Path(__file__).parent / "static"
ROUTERS = [
    module.router
    for module in (
        welcome,
        batches,
        files,
        folders,
        galleries,
        photos,
        comparisons,
        audits,
        teaching,
        downloads,
        surveys,
        frames,
    )
]


class _App(FastAPI):
    def openapi(self) -> dict[str, Any]:
        self.openapi_schema = self.openapi_schema or describe(super().openapi(), ROUTERS)
        return self.openapi_schema


def create_app(desk: Desk, access: Access) -> FastAPI:
    # Windows takes types from its registry, which often calls scripts plain text, and browsers then refuse them.
    mimetypes.add_type("text/javascript", ".js")
    app = _App(
        title="Pomoscope",
        version=__version__,
        summary="Find apple diseases in photos and video, review the findings, and survey the orchard.",
        docs_url=None,  # both viewers load their scripts from the internet
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.desk, app.state.access = desk, access
    for router in ROUTERS:
        app.include_router(router, prefix="/api")
    app.add_route("/", lambda _: FileResponse(STATIC / "index.html"), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.add_middleware(Guard, access=access)
    for kind in (PomoscopeError, RequestValidationError, HTTPException, OSError, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    return app


async def _explain(request: Request, error: Exception) -> JSONResponse:
    status, problem = 400, Problem(str(error), "refused")
    if is_disk_full(error.__cause__ or error):
        status, problem = 507, Problem("The disk is full. Free some space and try again.", "disk_full")
    elif isinstance(error, PomoscopeError):
        status = error.status if isinstance(error, RefusalError) else 400
        problem = Problem(str(error), error.code or problem.code, error.field, error.values)
    elif isinstance(error, RequestValidationError):
        faults = [(str(fault["loc"][-1]), fault["msg"]) for fault in error.errors()]
        status, problem = 422, Problem("; ".join(map(": ".join, faults)), "invalid", faults[0][0])
    elif isinstance(error, HTTPException):
        status, problem = error.status_code, Problem(error.detail, "no_route")
    elif isinstance(error, OSError):
        status, problem.code = 500, "system"
    problem.detail = request.app.state.desk.workspace.without_paths(problem.detail)
    return JSONResponse(asdict(problem), status, getattr(error, "headers", None))
