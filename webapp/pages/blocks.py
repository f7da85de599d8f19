"""The list of pages, as one Gradio app."""

import functools
import warnings
from collections.abc import Callable
from typing import Any

import gradio as gr
from fastapi import FastAPI
from starlette.middleware import Middleware

from clinic.accounts.roles import Permission
from clinic.crashes import report_crash
from clinic.service import Clinic
from engine.errors import InputError
from webapp.guards.failures import public_message
from webapp.guards.gradio_doors import GradioDoors
from webapp.pages import (
    account,
    datasets,
    history,
    import_photos,
    library,
    models,
    new_visit,
    review,
    users,
    visit,
)
from webapp.pages.frame import add_frame
from webapp.pages.page import Page, current_user
from webapp.pages.theme import daylight_theme
from webapp.reports import alert_page
from webapp.reports import page as reports_page
from webapp.wording import sentence

# In menu order. A phone shows the first four as tabs.
PAGES = (
    new_visit.PAGE,
    history.PAGE,
    import_photos.PAGE,
    library.PAGE,
    reports_page.PAGE,
    review.PAGE,
    datasets.PAGE,
    models.PAGE,
    users.PAGE,
    account.PAGE,
    visit.PAGE,
    alert_page.PAGE,
)


def mount_pages(app: FastAPI, clinic: Clinic) -> None:
    blocks = gr.Blocks(title=clinic.record.settings.service_name, analytics_enabled=False, fill_width=True)
    for page in PAGES:
        with blocks if page.path == "/" else blocks.route(page.title, page.path, show_in_navbar=False):
            _add_page(blocks, clinic, page)
    # Gradio holds each page load's last outputs, charts included, for 10,000 loads by default.
    blocks.state_session_capacity = 200
    # Gradio warns that it turns this off even when asked to.
    warnings.filterwarnings("ignore", "SSR mode is not supported")
    gr.mount_gradio_app(
        app,
        blocks,
        path="/",
        theme=daylight_theme(),
        footer_links=[],
        show_error=False,
        run_history=False,
        ssr_mode=False,
        mcp_server=False,
        enable_monitoring=False,
        app_kwargs={"middleware": [Middleware(GradioDoors, {page.path: page.permission for page in PAGES})]},
    )


def _add_page(blocks: gr.Blocks, clinic: Clinic, page: Page) -> None:
    gr.Navbar(visible=False)
    add_frame(clinic, PAGES)
    if page.build:
        earlier = set(blocks.fns)
        with gr.Column(elem_id="stock"):
            page.build(clinic)
        for event in (blocks.fns[index] for index in blocks.fns.keys() - earlier):
            event.fn = event.fn and _guarded(event.fn, page.permission)
            # Unqueued, a result goes straight to whoever asked, not into a stream that others can name.
            event.queue = False


def _guarded(handler: Callable[..., Any], permission: Permission) -> Callable[..., Any]:
    """Any signed-in user can send any event, whichever page they can see."""

    @functools.wraps(handler)
    def guarded(*arguments: Any, **keywords: Any) -> Any:
        try:
            current_user().require(permission)
            return handler(*arguments, **keywords)
        except InputError as error:
            raise gr.Error(sentence(public_message(error)), print_exception=False) from None
        except Exception as error:
            raise gr.Error(sentence(report_crash(error)), print_exception=False) from None

    return guarded
