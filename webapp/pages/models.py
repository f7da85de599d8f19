"""The admin's models: retraining, the review threshold, and the list."""

from fastapi import APIRouter, UploadFile
from fastapi.responses import FileResponse

from clinic.accounts.roles import Permission, User
from clinic.models.active import ActiveEngine
from clinic.models.catalogue import Catalogue, parse_threshold
from clinic.models.figures import figure_tables
from clinic.models.job import Job, JobStatus
from clinic.models.store import MAX_FILE_BYTES, MAX_THRESHOLD, MIN_THRESHOLD
from clinic.service import Clinic
from engine.labels import is_named
from webapp.guards.body_limit import takes_uploads
from webapp.pages.page import Done, Fields, Page
from webapp.routes.dependencies import TheClinic, TheUser
from webapp.templating import render

router = APIRouter(prefix="/models")


def draw(clinic: Clinic, user: User, _query: Fields) -> str:
    catalogue = Catalogue(clinic.record.settings, user)
    return render(
        "models.html",
        clinic=clinic,
        listings=catalogue.listings(),
        state=catalogue.store.state(),
        job=Job(clinic.record.settings, user).status(),
        follows=isinstance(clinic.engine, ActiveEngine),
        figure_tables=figure_tables,
        is_named=is_named,
        thresholds=(MIN_THRESHOLD, MAX_THRESHOLD),
        most_bytes=MAX_FILE_BYTES,
    )


def retrain(clinic: Clinic, user: User, fields: Fields) -> Done:
    Job(clinic.record.settings, user).start(afresh="afresh" in fields)
    return Done("")


def stop(clinic: Clinic, user: User, _fields: Fields) -> Done:
    Job(clinic.record.settings, user).stop()
    return Done("The retraining will stop shortly.")


def activate(clinic: Clinic, user: User, fields: Fields) -> Done:
    Catalogue(clinic.record.settings, user).activate(name := fields.get("name", ""))
    return Done(f"Model {name} is active.")


def roll_back(clinic: Clinic, user: User, _fields: Fields) -> Done:
    return Done(f"Model {Catalogue(clinic.record.settings, user).roll_back()} is active again.")


def remove(clinic: Clinic, user: User, fields: Fields) -> Done:
    Catalogue(clinic.record.settings, user).remove(name := fields.get("name", ""))
    return Done(f"Removed model {name}.")


def set_threshold(clinic: Clinic, user: User, fields: Fields) -> Done:
    Catalogue(clinic.record.settings, user).set_threshold(parse_threshold(fields.get("percent", "") + "%"))
    return Done("Saved the review threshold.")


@router.get("/retraining")
def job_status(clinic: TheClinic, user: TheUser) -> JobStatus | None:
    return Job(clinic.record.settings, user).status()


@router.post("/files")
@takes_uploads(MAX_FILE_BYTES, Permission.MANAGE_MODELS)
def upload(clinic: TheClinic, user: TheUser, file: UploadFile) -> dict[str, str]:
    return {"name": Catalogue(clinic.record.settings, user).add(file.file, file.filename or "the file")}


@router.get("/files/{name}")
def download(clinic: TheClinic, user: TheUser, name: str) -> FileResponse:
    path = Catalogue(clinic.record.settings, user).store.path(name)
    return FileResponse(
        path, headers={"Cache-Control": "no-store"}, filename=f"leafclinic-{name}.safetensors"
    )


ACTIONS = {action.__name__: action for action in (retrain, stop, activate, roll_back, remove, set_threshold)}
PAGE = Page("/models", "Models", "layers", Permission.MANAGE_MODELS, draw, ACTIONS, routes=router)
