"""The FastAPI application: its guards, its errors in words, and its page."""

from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, PlainTextResponse
from fastapi.staticfiles import StaticFiles
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.requests import ClientDisconnect

from uwa_ray.serve.gateway import schema
from uwa_ray.serve.gateway.calls import Deployments
from uwa_ray.serve.gateway.guards import Guards, response
from uwa_ray.serve.gateway.metrics import Counting, Metrics
from uwa_ray.serve.gateway.routes import add_model_routes, add_store_routes
from uwa_ray.serve.replies import as_json, refusal
from uwa_ray.serve.settings import Settings
from uwa_ray.version import VERSION

PAGE = Path(__file__).parents[1] / "page"


async def _in_words(request: Request, error: Any) -> Response:
    fault = error.errors()[0]
    name = ".".join(each for each in fault["loc"][1:] if isinstance(each, str)) or fault["loc"][0]
    cause = {"missing": "this is missing", "extra_forbidden": "there is no such parameter"}.get(
        fault["type"], fault["msg"].replace("Input should be", "expected")
    )
    return response(refusal(f"{name}: {cause}", 422))


async def _abandoned(request: Request, error: Any) -> Response:
    return response(refusal("the client left before its body had arrived", 400))


def make_app(
    settings: Settings, handles: dict[str, Any], token: str | None, hosts: set[str] | None = None
) -> FastAPI:
    app = FastAPI(
        title="uwa-ray",
        version=VERSION,
        description="Underwater sound fields, their distributions, and detectors.",
        docs_url=None,  # FastAPI's own pages load their scripts from elsewhere
        redoc_url=None,
        responses=schema.REFUSALS,
        exception_handlers={RequestValidationError: _in_words, ClientDisconnect: _abandoned},
    )
    deployments, metrics = Deployments(handles, settings.limits), Metrics()
    add_model_routes(app, deployments, metrics, settings)
    add_store_routes(app, deployments)

    @app.get("/healthz")
    async def health() -> Response:
        """Answers once every deployment has started. It needs no token."""
        return response(as_json({"status": "ok", "version": VERSION}))

    @app.get("/limits")
    async def limits() -> Response:
        """What one request may send, cost and get back."""
        return response(as_json(settings.limits.model_dump()))

    @app.get("/metrics", response_class=PlainTextResponse)
    async def prometheus() -> Response:
        """Counts and times of requests, for Prometheus."""
        return Response(generate_latest(metrics.registry), media_type=CONTENT_TYPE_LATEST)

    @app.get("/", include_in_schema=False)
    @app.get("/docs", include_in_schema=False)
    async def page() -> Response:
        return FileResponse(PAGE / "index.html", headers={"Cache-Control": "no-cache"})

    app.mount("/page", StaticFiles(directory=PAGE))
    app.add_middleware(Guards, limits=settings.limits, token=token, hosts=hosts)
    app.add_middleware(Counting, metrics=metrics)
    schema.complete(app, has_token=bool(token))
    return app
