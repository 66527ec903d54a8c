"""Putting the routes, the static page and the guard together."""

import mimetypes
import os
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.requests import ClientDisconnect
from starlette.responses import FileResponse, JSONResponse
from starlette.staticfiles import StaticFiles

from pomoscope import __version__
from pomoscope.errors import PomoscopeError
from pomoscope.storage.disk import is_disk_full
from pomoscope.web.access import Access, Guard
from pomoscope.web.desk import Desk
from pomoscope.web.routes import batches, downloads, photos, surveys, welcome
from pomoscope.web.routing import describe

STATIC = Path(__file__).parent / "static"
ROUTERS = [module.router for module in (welcome, batches, photos, downloads, surveys)]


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
    for kind in (PomoscopeError, RequestValidationError, OSError, ClientDisconnect):
        app.add_exception_handler(kind, _explain)
    return app


async def _explain(request: Request, error: Exception) -> JSONResponse:
    status, detail = 400, str(error)
    if isinstance(error, RequestValidationError):
        status, detail = 422, "; ".join(f"{fault['loc'][-1]}: {fault['msg']}" for fault in error.errors())
    elif is_disk_full(error.__cause__ or error):
        status, detail = 507, "The disk is full. Free some space and try again."
    elif isinstance(error, OSError):
        status = 500
    return JSONResponse({"detail": detail.replace(f"{request.app.state.desk.workspace.folder}{os.sep}", "")}, status)
