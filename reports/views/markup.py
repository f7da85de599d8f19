"""The templates that turn panels into HTML."""

from importlib.resources import files

from clinic.templates import templates_of
from reports.charts.style import colour_of

TEMPLATES = templates_of("reports.views")
TEMPLATES.globals["colour_of"] = colour_of

STYLES = (files("reports.views") / "templates" / "panels.css").read_text(encoding="utf-8")
