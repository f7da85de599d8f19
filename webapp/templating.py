"""Jinja templates, which escape everything, and the addresses of the static files."""

import hashlib
from pathlib import Path

from clinic.accounts.roles import LOCAL_USER, Permission
from clinic.templates import templates_of
from clinic.visits.details import GROWTH_STAGES
from clinic.visits.intake import MAX_PHOTOS
from clinic.visits.verdict import photo_verdict
from webapp import wording

STATIC_FILES = {path.name: path for path in sorted(Path(__file__).with_name("static").iterdir())}

_STATIC_VERSION = hashlib.sha256(b"".join(map(Path.read_bytes, STATIC_FILES.values()))).hexdigest()[:10]


def static_url(name: str) -> str:
    return f"/ui/{_STATIC_VERSION}/{name}"


_templates = templates_of("webapp")
_templates.filters.update(percent=wording.percent, day=wording.day, sentence=wording.sentence)
_templates.globals.update(
    static_url=static_url,
    wording=wording,
    photo_verdict=photo_verdict,
    Permission=Permission,
    LOCAL_USER=LOCAL_USER,
    GROWTH_STAGES=GROWTH_STAGES,
    MAX_PHOTOS=MAX_PHOTOS,
)


def render(template: str, /, **values: object) -> str:
    return _templates.get_template(template).render(values)
