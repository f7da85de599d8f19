"""The Reports page. It shows one view at a time, the one that its address names."""

from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl

import gradio as gr

from clinic.accounts.roles import Permission, User
from clinic.service import Clinic
from engine.errors import InputError
from engine.labels import crop_name, display_name
from reports.desk import ReportDesk
from reports.views.catalogue import MOST_PANELS, VIEWS
from reports.views.markup import STYLES
from reports.views.panel import Panel
from webapp.guards.failures import public_message
from webapp.pages.page import Fields, Page, current_user
from webapp.reports import downloads
from webapp.reports.addresses import address, typed_filters
from webapp.reports.rendering import PARTS, render_panels
from webapp.templating import render

_FILES = files("webapp.reports")


def build(clinic: Clinic) -> None:
    desk = ReportDesk(clinic.record, clinic.advice)
    controls = gr.HTML(
        head=f"<style>{STYLES}{(_FILES / 'page.css').read_text(encoding='utf-8')}</style>",
        js_on_load=(_FILES / "controls.js").read_text(encoding="utf-8"),
        apply_default_css=False,
        elem_id="report-controls",
    )
    slots: list[Any] = []
    for _ in range(MOST_PANELS):
        with gr.Column(visible=False, elem_classes="report-panel") as card:
            above = gr.HTML(apply_default_css=False, js_on_load=None)
            chart = gr.Plot(show_label=False, container=False)
            slots += [card, above, chart, gr.HTML(apply_default_css=False, js_on_load=None)]

    gr.HTML(str(PARTS.reading_guide()), apply_default_css=False, js_on_load=None, elem_id="report-guide")

    def show(search: str) -> list[Any]:
        heading, panels = _answer(desk, current_user(), dict(parse_qsl((search or "").removeprefix("?"))))
        values: list[Any] = [heading]
        for above, figure, below in render_panels(panels):
            values += [gr.update(visible=True), above, gr.update(value=figure, visible=bool(figure)), below]
        return values + [gr.update(visible=False), "", None, ""] * (MOST_PANELS - len(panels))

    gr.on(
        controls.submit,
        show,
        gr.Textbox(visible=False),
        [controls, *slots],
        js="() => location.search",
        api_name="report",
        show_progress="hidden",
        trigger_mode="always_last",
    )


def _answer(desk: ReportDesk, user: User, query: Fields) -> tuple[str, list[Panel]]:
    """The controls' HTML, and the view. A filter that is refused leaves no stale figures on show."""
    view = query["view"] if query.get("view") in VIEWS else next(iter(VIEWS))
    has_visits, filters, error = desk.has_visits(user), None, None
    panels: list[Panel] = []
    try:
        filters = desk.filters(user, **typed_filters(query))
        if has_visits:
            [panels] = desk.panels(user, filters, [view]).values()
    except InputError as refusal:
        error = public_message(refusal)
    choices = desk.choices(user)
    heading = render(
        "reports/controls.html",
        query=query | {"view": view},
        filters=filters,
        error=error,
        crops=[(crop, crop_name(crop)) for crop in choices.crops],
        diseases=[(label, display_name(label)) for label in choices.diseases],
        districts=[(name, name) for name in choices.districts],
        has_visits=has_visits,
        simulated=desk.is_simulated,
        shortcuts=desk.shortcuts(),
        views=VIEWS,
        parts=PARTS,
        address=address,
    )
    return heading, panels


PAGE = Page("/reports", "Reports", "chart", Permission.READ_REPORTS, build=build, routes=downloads.router)
