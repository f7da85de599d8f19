"""The import page's steps: check the sheet, send each photo, then record them all."""

import json
from collections.abc import Iterator
from typing import Annotated

from fastapi import APIRouter, Form, UploadFile
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, TypeAdapter

from clinic.errors import invalid_as_input_error
from clinic.imports.cells import DateOrder
from clinic.imports.importer import Step, import_photos
from clinic.imports.sheet import Sheet, read_sheet
from clinic.imports.staging import MAX_STAGED_PHOTOS, Staging, discard_abandoned
from clinic.service import Clinic
from clinic.visits.details import VisitDetails, check_details, parse_details
from engine.errors import InputError
from webapp.guards.failures import public_message
from webapp.routes.dependencies import TheClinic, TheUser, as_upload, takes_a_photo
from webapp.templating import render

router = APIRouter(prefix="/imports")

_STAGED_PHOTOS: TypeAdapter[list[tuple[str, str]]] = TypeAdapter(
    Annotated[list[tuple[str, str]], Field(max_length=MAX_STAGED_PHOTOS)]
)


class ImportForm(BaseModel):
    sheet: UploadFile | None = None
    date_order: DateOrder | None = None
    crop: str = ""
    district: str = ""
    photos: str = Field(default="[]", description="JSON pairs: a photo's name, and the key it got when sent")

    def read(self, clinic: Clinic) -> tuple[Sheet, VisitDetails]:
        settings = clinic.record.settings
        defaults = check_details(settings, parse_details({"crop": self.crop, "district": self.district}))
        return read_sheet(
            settings, as_upload(self.sheet), self.date_order
        ) if self.sheet else Sheet(), defaults


@router.post("/check")
@takes_a_photo
def check(clinic: TheClinic, form: Annotated[ImportForm, Form()]) -> dict[str, list[str]]:
    """A mistake in the sheet should show before the photos have crossed a slow link."""
    discard_abandoned(clinic.record)
    return {"remarks": form.read(clinic)[0].remarks}


@router.post("/photos")
@takes_a_photo
def stage_photo(clinic: TheClinic, user: TheUser, photo: UploadFile) -> dict[str, str]:
    return {"key": Staging(clinic.record, user).put(as_upload(photo))}


@router.post("")
@takes_a_photo
def record_all(clinic: TheClinic, user: TheUser, form: Annotated[ImportForm, Form()]) -> StreamingResponse:
    """Answers with a line of JSON for each step."""
    with invalid_as_input_error():
        staging, photos = Staging(clinic.record, user), _STAGED_PHOTOS.validate_json(form.photos)
    steps = import_photos(clinic, user, [staging.get(name, key) for name, key in photos], *form.read(clinic))

    def lines() -> Iterator[str]:
        try:
            for step in steps:
                yield _line(step.model_dump(exclude={"visit"}) | {"row": _row(clinic, step)})
        except InputError as error:
            yield _line({"error": public_message(error)})
            return
        for _, key in photos:
            staging.discard(key)
        yield _line({"finished": True})

    return StreamingResponse(lines(), media_type="application/x-ndjson", headers={"X-Accel-Buffering": "no"})


def _row(clinic: Clinic, step: Step) -> str | None:
    return (
        render("parts/visit_row.html", clinic=clinic, visit=step.visit, warnings=step.warnings)
        if step.visit
        else None
    )


def _line(fields: dict[str, object]) -> str:
    return json.dumps(fields) + "\n"
