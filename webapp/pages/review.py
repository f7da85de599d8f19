"""The review queue, and how the sync with Label Studio stands."""

from typing import Literal, get_args

from pydantic import BaseModel, Field

from annotation import overview
from clinic.accounts.roles import Permission, User
from clinic.service import Clinic
from webapp.pages.page import Done, Fields, Page
from webapp.templating import render

_Shelf = Literal["to_decide", "sent", "waiting", "answered"]


class _Query(BaseModel):
    show: _Shelf | None = None
    offset: int = Field(default=0, ge=0, le=10**9)


def draw(clinic: Clinic, user: User, query: Fields) -> str:
    wanted = _Query.model_validate(query)
    found = overview.read_overview(clinic, user, wanted.offset)
    # The page opens on the first list that holds work.
    filled = (name for name in get_args(_Shelf) if getattr(found, name).total)
    return render(
        "review.html",
        clinic=clinic,
        user=user,
        shown=wanted.show or next(filled, "to_decide"),
        offset=wanted.offset,
        overview=found,
        page_size=overview.PAGE_SIZE,
    )


def sync_now(clinic: Clinic, user: User, fields: Fields) -> Done:
    return Done(str(overview.sync_now(clinic, user)))


def send_again(clinic: Clinic, user: User, fields: Fields) -> Done:
    overview.send_again(clinic.record, user)
    return Done("They will go with the next sync.")


PAGE = Page(
    "/review",
    "Review",
    "box",
    Permission.DECIDE,
    draw=draw,
    actions={"sync": sync_now, "send_again": send_again},
)
