"""The whole web application: guards, then routes, then the Gradio pages."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version

from anyio import to_thread
from fastapi import FastAPI
from starlette.formparsers import MultiPartParser
from starlette.middleware import Middleware

from clinic.imports.staging import discard_abandoned
from clinic.service import Clinic
from webapp.guards.body_limit import BodyLimit
from webapp.guards.crashes import Crashes
from webapp.guards.failures import FAILURE_HANDLERS
from webapp.guards.gate import Gate
from webapp.guards.response_headers import ResponseHeaders
from webapp.pages.blocks import PAGES, mount_pages
from webapp.routes import api, farmer_sheet, imports, photos, sign_in, site

# Larger files wait on disk. At the default of 1 MB, a full queue of 30-photo visits would hold a gigabyte.
MultiPartParser.spool_max_size = 128_000


def create_app(clinic: Clinic) -> FastAPI:
    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        # A request in the photo queue holds a thread. A full queue must leave some for everyone else.
        to_thread.current_default_thread_limiter().total_tokens += clinic.record.settings.queue_limit
        discard_abandoned(clinic.record)
        yield

    app = FastAPI(
        title="Leafclinic",
        version=version("leafclinic"),
        openapi_url=f"{api.PREFIX}/openapi.json",
        # FastAPI's viewers load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
        exception_handlers=dict(FAILURE_HANDLERS),
        middleware=[
            Middleware(ResponseHeaders),
            Middleware(Crashes),
            Middleware(Gate, clinic.record),
            Middleware(BodyLimit),
        ],
    )
    app.state.clinic = clinic
    app.include_router(api.router)
    page_routers = [page.routes for page in PAGES if page.routes]
    for router in (
        site.router,
        sign_in.router,
        photos.router,
        farmer_sheet.router,
        imports.router,
        *page_routers,
    ):
        app.include_router(router, include_in_schema=False)
    mount_pages(app, clinic)
    return app
