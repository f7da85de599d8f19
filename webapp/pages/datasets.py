"""The admin's datasets. static/datasets.js sends the zip, and follows the import."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse, StreamingResponse
from starlette.concurrency import run_in_threadpool

from annotation.coco_export import export_corrections
from annotation.corrections import corrected_samples
from clinic.accounts.roles import Permission, User
from clinic.datasets import jobs, library, sources
from clinic.datasets.download import parse_address
from clinic.datasets.importer import Choices, known_labels
from clinic.service import Clinic
from engine.datasets.archive import MAX_ZIP_BYTES
from engine.datasets.placement import Frame
from engine.datasets.samples import NOT_A_PLANT
from webapp.guards.body_limit import takes_uploads
from webapp.guards.failures import public_message
from webapp.pages.page import Done, Fields, Page
from webapp.routes.dependencies import TheClinic, TheUser
from webapp.templating import render

_ANSWER = "label:"

router = APIRouter(prefix="/datasets")


def draw(clinic: Clinic, user: User, _query: Fields) -> str:
    record = clinic.record
    library.discard_unfinished(record)
    job = jobs.latest_job(record, user)
    return render(
        "datasets.html",
        clinic=clinic,
        job=job,
        problem=public_message(job.problem) if job and job.problem else None,
        datasets=[
            (dataset, library.by_reason(library.omissions(record, dataset)))
            for dataset in reversed(library.list_datasets(record))
        ],
        corrections=len(corrected_samples(record)),
        labels=sorted(known_labels(record)) if job and job.is_asking else [],
        answer_prefix=_ANSWER,
        not_a_plant=NOT_A_PLANT,
        most_bytes=MAX_ZIP_BYTES,
    )


def fetch(clinic: Clinic, user: User, fields: Fields) -> Done:
    address = str(parse_address(fields.get("address", "")))
    open_source = partial(sources.from_address, clinic.record, user, address)
    jobs.start_job(clinic.record, user, open_source, _choices(fields), corrected_samples)
    return Done("")


def answer(clinic: Clinic, user: User, fields: Fields) -> Done:
    if job := jobs.latest_job(clinic.record, user):
        typed = {name: fields.get(f"{_ANSWER}{number}", "") for number, name in enumerate(job.doubts)}
        job.answer(fields.get("crop"), {name: label for name, label in typed.items() if label.strip()})
    return Done("")


def stop(clinic: Clinic, user: User, _fields: Fields) -> Done:
    if job := jobs.latest_job(clinic.record, user):
        job.stop()
    return Done("")


def remove(clinic: Clinic, user: User, fields: Fields) -> Done:
    library.remove_dataset(clinic.record, user, fields.get("name", ""))
    return Done(f"Removed {fields['name']}.")


@router.post("/upload")
@takes_uploads(MAX_ZIP_BYTES, Permission.MANAGE_MODELS)
async def upload(clinic: TheClinic, user: TheUser, request: Request, file_name: str) -> dict[str, bool]:
    """The body is the zip itself."""
    record = clinic.record
    jobs.require_idle(record, user)
    with ExitStack() as unless_started:
        file = unless_started.enter_context(sources.scratch_file(record))
        async for chunk in request.stream():
            with library.storage_errors(record):
                await run_in_threadpool(file.write, chunk)

        @contextmanager
        def open_source(_on_progress: sources.OnProgress) -> Iterator[sources.Source]:
            with file:
                yield sources.from_zip(file, file_name)

        jobs.start_job(record, user, open_source, _choices(dict(request.query_params)), corrected_samples)
        unless_started.pop_all()
    return {"started": True}


@router.get("/progress")
def progress(clinic: TheClinic, user: TheUser) -> dict[str, object]:
    """Empty once there is something new to draw."""
    job = jobs.latest_job(clinic.record, user)
    return dict(zip(("doing", "done", "total"), job.progress, strict=True)) if job and job.is_working else {}


@router.get("/left-out.txt")
def left_out(clinic: TheClinic, user: TheUser, dataset: str) -> PlainTextResponse:
    user.require(Permission.MANAGE_MODELS)
    omissions = library.omissions(clinic.record, library.find_dataset(clinic.record, dataset))
    return PlainTextResponse("".join(f"{each.reason}: {each.describe()}\n" for each in omissions))


@router.get("/corrections.zip")
def download_corrections(clinic: TheClinic, user: TheUser) -> StreamingResponse:
    headers = {"Content-Disposition": "attachment; filename=corrections.zip", "Cache-Control": "no-store"}
    pieces = export_corrections(clinic.record, user)
    return StreamingResponse(pieces, headers=headers, media_type="application/zip")


def _choices(fields: Fields) -> Choices:
    boxes_on = next((frame for frame in Frame if frame == fields.get("boxes_on")), None)
    return Choices(fields.get("name"), fields.get("crop"), boxes_on=boxes_on)


PAGE = Page(
    "/datasets",
    "Datasets",
    "folder",
    Permission.MANAGE_MODELS,
    draw=draw,
    actions={"fetch": fetch, "answer": answer, "stop": stop, "remove": remove},
    routes=router,
)
