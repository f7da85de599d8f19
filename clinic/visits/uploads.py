"""Photos on their way in: read and diagnosed by the queue's workers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import BinaryIO, Self

from clinic.record.photo_store import Size, content_hash, small_copies
from clinic.service import Clinic
from clinic.settings import Settings
from clinic.visits.details import is_plausible
from engine.diagnosis import Diagnosis
from engine.labels import normalise_crop
from engine.photos import MAX_BYTES, Photo, PhotoError, read_file, read_photo

_LONGEST_NAME = 255


@dataclass(frozen=True)
class Upload:
    """A file that stays on disk until its turn comes."""

    name: str
    read: Callable[[], bytes]

    @classmethod
    def from_file(cls, name: str, file: BinaryIO) -> Self:
        def read() -> bytes:
            file.seek(0)
            return file.read(MAX_BYTES + 1)

        return cls(_storable(name), read)

    @classmethod
    def from_path(cls, name: str, path: Path) -> Self:
        return cls(_storable(name), partial(read_file, path))


@dataclass(frozen=True)
class PhotoFacts:
    upload: Upload
    sha256: str
    taken_at: datetime | None
    position: tuple[float, float] | None


@dataclass(frozen=True)
class ExaminedPhoto:
    facts: PhotoFacts
    diagnosis: Diagnosis
    copies: dict[Size, bytes]


def diagnose_only(clinic: Clinic, upload: Upload, crop: str | None, min_score: float) -> Diagnosis:
    """Nothing is recorded."""

    def job(upload: Upload) -> Diagnosis:
        return clinic.engine.diagnose(read_photo(upload.read(), upload.name), normalise_crop(crop), min_score)

    return clinic.queue.map(job, [upload])[0]


def read_facts(clinic: Clinic, upload: Upload) -> PhotoFacts:
    """When and where a photo was taken. Waits for a place in the queue."""

    def job(upload: Upload) -> PhotoFacts:
        return _open(clinic.record.settings, upload)[0]

    return clinic.queue.map(job, [upload], wait=True)[0]


def examine(
    clinic: Clinic, uploads: Sequence[Upload], crop: str | None, wait: bool = False
) -> list[ExaminedPhoto]:
    """Diagnose a visit's photos. The same file given twice counts once."""

    def job(upload: Upload) -> ExaminedPhoto:
        try:
            facts, photo = _open(clinic.record.settings, upload)
        except PhotoError as error:
            raise PhotoError(f"{upload.name}: {error}") from None
        return ExaminedPhoto(facts, clinic.engine.diagnose(photo, crop), small_copies(photo.image))

    return list({photo.facts.sha256: photo for photo in clinic.queue.map(job, uploads, wait)}.values())


def _open(settings: Settings, upload: Upload) -> tuple[PhotoFacts, Photo]:
    content = upload.read()
    photo = read_photo(content, upload.name)
    # A camera whose clock was never set must not date the visit.
    dated = photo.taken_at if photo.taken_at and is_plausible(settings, photo.taken_at.date()) else None
    return PhotoFacts(
        upload, content_hash(content), dated and settings.localise(dated), photo.position
    ), photo


def _storable(name: str) -> str:
    return name.encode(errors="replace").decode()[-_LONGEST_NAME:] or "photo"
