"""Serve the web page, its modules and its examples."""

import mimetypes
from pathlib import Path
from typing import override

from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import Scope

from sonokine.examples import EXAMPLE_DIRECTORY

WEB_DIRECTORY = Path(__file__).parent / "web"
CONTENT_SECURITY_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "form-action 'none'; frame-ancestors 'none'; base-uri 'none'"
)
# Without this, a browser may mix cached modules with those of an upgraded server.
REVALIDATION_HEADERS = {"Cache-Control": "no-cache"}


class _RevalidatedFiles(StaticFiles):
    @override
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        response.headers.update(REVALIDATION_HEADERS)
        return response


def mount_page(app: FastAPI) -> None:
    """Add the routes /, /web and /examples to `app`."""
    # The Windows registry may list .js as plain text, which a browser refuses to run as a module.
    mimetypes.add_type("text/javascript", ".js")

    @app.get("/", include_in_schema=False)
    async def get_page() -> FileResponse:
        headers = REVALIDATION_HEADERS | {"Content-Security-Policy": CONTENT_SECURITY_POLICY}
        return FileResponse(WEB_DIRECTORY / "index.html", headers=headers)

    app.mount("/web", _RevalidatedFiles(directory=WEB_DIRECTORY))
    app.mount("/examples", _RevalidatedFiles(directory=EXAMPLE_DIRECTORY))
