"""Assemble the application, and serve it."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException

import sonokine
from sonokine.core.allocator import keep_freed_memory
from sonokine.core.errors import SonokineError
from sonokine.core.settings import Settings
from sonokine.jobs.scheduler import Scheduler
from sonokine.jobs.workers.messages import WorkerSetup
from sonokine.server.admission import AdmissionMiddleware
from sonokine.server.health import create_service_router
from sonokine.server.metrics import Metrics
from sonokine.server.page import mount_page
from sonokine.server.problems import handle_error
from sonokine.server.routes import create_job_router
from sonokine.server.telemetry import JsonLinesFormatter, TelemetryMiddleware

KEEP_ALIVE_TIMEOUT_S = 75  # longer than a proxy's, so that the proxy closes an idle connection first


def create_app(settings: Settings, scheduler: Scheduler | None = None) -> FastAPI:
    """Return the application. Its lifespan starts and stops the workers.

    Args:
        settings: The settings.
        scheduler: Runs the jobs; by default, a new one with these settings.
    """
    scheduler = scheduler or Scheduler(WorkerSetup(settings))
    metrics = Metrics(scheduler)

    @asynccontextmanager
    async def manage_lifespan(_: FastAPI) -> AsyncIterator[None]:
        await scheduler.start()
        yield
        await scheduler.close()

    app = FastAPIOffline(
        title="sonokine",
        version=sonokine.__version__,
        description=sonokine.__doc__,
        license_info={"name": "MIT", "identifier": "MIT"},
        redoc_url=None,
        lifespan=manage_lifespan,
        exception_handlers={SonokineError: handle_error, HTTPException: handle_error},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    # This dependency only makes /docs offer a field for the key. AdmissionMiddleware checks it.
    dependencies = [Depends(HTTPBearer(auto_error=False))] if settings.api_key else []
    app.include_router(create_job_router(scheduler), dependencies=dependencies)
    app.include_router(create_service_router(scheduler.pool, metrics), dependencies=dependencies)
    mount_page(app)
    app.add_middleware(AdmissionMiddleware, settings=settings, scheduler=scheduler)
    app.add_middleware(TelemetryMiddleware, metrics=metrics)
    return app


def _configure_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonLinesFormatter())
    logging.basicConfig(level=logging.INFO, handlers=[handler])
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL + 1)  # it quotes malformed request bytes


def run_server(settings: Settings, scheduler: Scheduler | None = None) -> None:
    """Configure this process as a server, and serve until it is signalled to stop. The arguments are `create_app`'s."""
    _configure_logging()
    keep_freed_memory()
    scheduler = scheduler or Scheduler(WorkerSetup(settings))
    config = uvicorn.Config(
        create_app(settings, scheduler),
        host=settings.host,
        port=settings.port,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_TIMEOUT_S,
        timeout_graceful_shutdown=round(settings.request_seconds + settings.stall_seconds),
    )

    async def serve() -> None:
        await scheduler.start()  # in the lifespan, uvicorn would replace a SetupError by a traceback
        await uvicorn.Server(config).serve()

    asyncio.run(serve(), loop_factory=config.get_loop_factory())
