"""The visits and photos behind an alert."""

from pydantic import BaseModel, Field, Json

from clinic.accounts.roles import Permission, User
from clinic.service import Clinic
from engine.labels import crop_name, display_name
from reports import wording
from reports.desk import ReportDesk
from reports.filters import EARLIEST
from reports.queries.evidence import Evidence, Topic
from webapp.pages.page import Fields, Page
from webapp.reports.addresses import address, typed_filters
from webapp.templating import render

_PER_PAGE = 25


class _Wanted(BaseModel):
    topic: Topic
    subject: str = ""
    districts: Json[tuple[str, ...]] = ()
    offset: int = Field(default=0, ge=0, le=10**9)


def draw(clinic: Clinic, user: User, query: Fields) -> str:
    desk, wanted = ReportDesk(clinic.record, clinic.advice), _Wanted.model_validate(query)
    filters = desk.filters(user, **typed_filters(query))
    evidence = Evidence(filters, wanted.topic, wanted.subject, wanted.districts)
    found = desk.evidence(user, evidence, _PER_PAGE, wanted.offset)
    titles = {
        Topic.DISEASE: display_name(wanted.subject),
        Topic.DISEASE_OR_SUSPECTED: f"{display_name(wanted.subject)}, seen or suspected",
        Topic.OTHER_PROBLEM: f"Other problem “{wanted.subject}”",
        Topic.UNDIAGNOSED: "Unresolved by the model",
        Topic.WAITING: "Waiting for review",
    }
    scope = [
        wording.listed([wording.place(name) for name in wanted.districts or [filters.district]]),
        wording.days(filters.start, filters.end) if filters.start > EARLIEST else None,
        filters.crop and crop_name(filters.crop),
    ]
    return render(
        "reports/alert.html",
        clinic=clinic,
        user=user,
        title=titles[wanted.topic],
        scope=" · ".join(filter(None, scope)),
        found=found,
        offset=wanted.offset,
        previous=wanted.offset > 0 and address("/alert", query, offset=max(wanted.offset - _PER_PAGE, 0)),
        next=wanted.offset + _PER_PAGE < found.total
        and address("/alert", query, offset=wanted.offset + _PER_PAGE),
    )


PAGE = Page("/alert", "Alert", None, Permission.READ_REPORTS, draw=draw)
