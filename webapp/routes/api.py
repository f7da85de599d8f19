"""The HTTP API. The pages send their photos through it too."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Depends, Form, Query, Response, UploadFile
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

from clinic.record.photo_store import Size
from clinic.service import Clinic
from clinic.visits import history, intake
from clinic.visits.details import VisitDetails
from clinic.visits.guidance import Guidance, guidance_for
from clinic.visits.history import VisitFilter, VisitList
from clinic.visits.uploads import diagnose_only
from clinic.visits.visit import Visit
from engine.diagnosis import DEFAULT_MIN_SCORE, Diagnosis
from engine.photos import PhotoError
from webapp.routes.dependencies import TheClinic, TheUser, as_upload, takes_a_photo, takes_photos
from webapp.routes.photos import photo_response

PREFIX = "/api/v1"


class Failure(BaseModel):
    error: str


class NewVisit(VisitDetails):
    photo: list[UploadFile] = Field(description=f"1 to {intake.MAX_PHOTOS} photos of one problem")
    noted_on: date | None = Field(default=None, description="Dates a visit sent late, if nothing else does")


class AdvisedVisit(Visit):
    guidance: Guidance


router = APIRouter(
    prefix=PREFIX,
    # Only describes the token in the OpenAPI document. The gate has checked it already.
    dependencies=[Depends(HTTPBearer(auto_error=False))],
    responses={status: {"model": Failure} for status in (401, 404, 413, 422, 503)},
)


@router.post("/diagnose", response_model=Diagnosis)
@takes_a_photo
def diagnose(
    clinic: TheClinic,
    photo: UploadFile,
    crop: Annotated[str | None, Form(max_length=200)] = None,
    min_score: Annotated[float, Form(ge=0, le=1)] = DEFAULT_MIN_SCORE,
) -> Diagnosis | Response:
    """Diagnose one photo. Nothing is recorded."""
    upload = as_upload(photo)
    try:
        return diagnose_only(clinic, upload, crop, min_score)
    except PhotoError as error:
        return JSONResponse({"photo": upload.name, "error": str(error)}, 422)


@router.post("/visits", status_code=201, responses={200: {"model": AdvisedVisit}})
@takes_photos
def create_visit(
    clinic: TheClinic,
    user: TheUser,
    form: Annotated[NewVisit, Form(media_type="multipart/form-data")],
    response: Response,
) -> AdvisedVisit:
    """Diagnose and record a visit. The same photos and details again answer 200 with the same visit."""
    details = VisitDetails(**form.model_dump(include=set(VisitDetails.model_fields)))
    visit, is_new = intake.record_visit(
        clinic, user, list(map(as_upload, form.photo)), details, form.noted_on
    )
    response.status_code = 201 if is_new else 200
    response.headers["Location"] = f"{PREFIX}/visits/{visit.id}"
    return _advised(clinic, visit)


@router.get("/visits")
def list_visits(clinic: TheClinic, user: TheUser, wanted: Annotated[VisitFilter, Query()]) -> VisitList:
    """An officer's own visits, or everyone's for an agronomist or admin."""
    return history.list_visits(clinic.record, user, wanted)


@router.get("/visits/{visit_id}")
def read_visit(clinic: TheClinic, user: TheUser, visit_id: int) -> AdvisedVisit:
    """A visit with its current verdict, each photo's own diagnosis, and the advice."""
    return _advised(clinic, history.read_visit(clinic.record, user, visit_id))


@router.post("/visits/{visit_id}/photos")
@takes_photos
def add_photos(clinic: TheClinic, user: TheUser, visit_id: int, photo: list[UploadFile]) -> AdvisedVisit:
    """Add photos of the same problem to a visit."""
    return _advised(clinic, intake.add_photos(clinic, user, visit_id, list(map(as_upload, photo))))


@router.get("/visits/{visit_id}/photos/{photo_id}", response_class=FileResponse)
def read_photo(
    clinic: TheClinic, user: TheUser, visit_id: int, photo_id: int, size: Size = Size.ORIGINAL
) -> FileResponse:
    """The file as it was sent, or a small upright JPEG without metadata."""
    return photo_response(history.photo_file(clinic.record, user, visit_id, photo_id, size), size)


def _advised(clinic: Clinic, visit: Visit) -> AdvisedVisit:
    return AdvisedVisit(**dict(visit), guidance=guidance_for(clinic, visit))
