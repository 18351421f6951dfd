"""The routes that describe the service: its models, health and metrics."""

from fastapi import APIRouter, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest
from pydantic import BaseModel

from sonokine.core.errors import QueueFullError
from sonokine.jobs.workers.messages import ListedModel
from sonokine.jobs.workers.pool import WorkerPool
from sonokine.server.metrics import Metrics


class ModelList(BaseModel):
    """The reply of /v1/models."""

    models: list[ListedModel]


class Health(BaseModel):
    """The reply of a health check."""

    status: str = "ok"


def create_service_router(pool: WorkerPool, metrics: Metrics) -> APIRouter:
    """Return a router for /v1/models, the health checks and /metrics."""
    router = APIRouter(tags=["service"])

    @router.get(
        "/v1/models",
        response_model_exclude_none=True,
        responses={401: {"description": "The API key is missing or wrong"}},
    )
    async def list_models() -> ModelList:
        """Each model's card, whether it is its job's default, and the device that it runs on."""
        return ModelList(models=pool.models)

    @router.get("/health/live")
    async def check_liveness() -> Health:
        """The process responds. Running jobs do not delay this."""
        return Health()

    @router.get("/health/ready")
    async def check_readiness() -> Health:
        """The port opens only once the models have loaded and run, and closes when draining starts."""
        if not pool.is_available:
            raise QueueFullError("No worker process starts. The log has the cause.", code="no_workers")
        return Health()

    @router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
    async def export_metrics() -> Response:
        """Requests, the time of each stage, the queue's depth and the server's memory."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_PLAIN_0_0_4)

    return router
