"""Diagnose and record a visit. The page, the API and imports all come through here."""

from collections.abc import Sequence
from datetime import date
from typing import NamedTuple

from clinic.accounts.roles import Permission, User
from clinic.record.database import Transaction
from clinic.record.photo_store import Size, content_hash
from clinic.service import Clinic
from clinic.visits import store
from clinic.visits.details import VisitDetails, check_details, is_plausible
from clinic.visits.findings import ReviewRequest
from clinic.visits.history import read_visit, require_visit
from clinic.visits.second_opinions import add_request
from clinic.visits.uploads import ExaminedPhoto, Upload, examine
from clinic.visits.verdict import is_doubted_by
from clinic.visits.visit import Visit
from engine.errors import InputError

MAX_PHOTOS = 30

_NEW_EVIDENCE = "A photo was added after the last answer."


class Recorded(NamedTuple):
    visit: Visit
    is_new: bool


def record_visit(
    clinic: Clinic,
    user: User,
    uploads: Sequence[Upload],
    details: VisitDetails,
    noted_on: date | None = None,
    wait: bool = False,
) -> Recorded:
    """The visit is on disk before this returns. The same photos and details again give the same visit.

    `noted_on` is the day on which a visit that was sent late was first entered.
    """
    user.require(Permission.RECORD_VISITS)
    _check_count(len(uploads))
    settings = clinic.record.settings
    details = check_details(settings, details)
    photos = examine(clinic, uploads, details.crop, wait)
    sent = [user.name, *sorted(photo.facts.sha256 for photo in photos), details.model_dump_json()]
    fingerprint = content_hash("\n".join(sent).encode())
    undated = noted_on if noted_on and is_plausible(settings, noted_on) else settings.today()
    with clinic.record.database.write() as transaction:
        if earlier := transaction.value("SELECT id FROM visits WHERE fingerprint = ?", [fingerprint]):
            return Recorded(store.load_visit(transaction, earlier), is_new=False)
        visit = store.add_visit(transaction, user.name, fingerprint, _completed(details, photos, undated))
        return Recorded(_attach(clinic, transaction, visit, photos), is_new=True)


def add_photos(
    clinic: Clinic, user: User, visit_id: int, uploads: Sequence[Upload], wait: bool = False
) -> Visit:
    """A retake joins its visit, so that one field still counts once.

    A person's verdict outranks it although they never saw it, so one that differs asks them again.
    """
    _check_count(len(uploads))
    photos = examine(clinic, uploads, read_visit(clinic.record, user, visit_id).details.crop, wait)
    with clinic.record.database.write() as transaction:
        visit = require_visit(transaction, user, visit_id)
        present = {photo.sha256 for photo in visit.photos}
        new = [photo for photo in photos if photo.facts.sha256 not in present]
        _check_count(len(present) + len(new))
        visit = _attach(clinic, transaction, visit, new)
        if not visit.needs_review and any(is_doubted_by(visit.verdict, photo.diagnosis) for photo in new):
            return add_request(transaction, visit, ReviewRequest(author=user.name, message=_NEW_EVIDENCE))
        return visit


def _check_count(photos: int) -> None:
    if not 1 <= photos <= MAX_PHOTOS:
        raise InputError(f"a visit takes 1 to {MAX_PHOTOS} photos, not {photos}")


def _completed(details: VisitDetails, photos: list[ExaminedPhoto], undated: date) -> VisitDetails:
    """What the officer left out comes from the photos."""
    days = [photo.facts.taken_at.date() for photo in photos if photo.facts.taken_at]
    positions = [photo.facts.position for photo in photos if photo.facts.position]
    found: dict[str, object] = {"seen_on": details.seen_on or min(days, default=undated)}
    if details.latitude is None and positions:
        found["latitude"], found["longitude"] = (round(degrees, 6) for degrees in positions[0])
    return details.model_copy(update=found)


def _attach(clinic: Clinic, transaction: Transaction, visit: Visit, photos: list[ExaminedPhoto]) -> Visit:
    for photo in photos:
        facts = photo.facts
        clinic.record.photos.put(facts.sha256, {Size.ORIGINAL: facts.upload.read(), **photo.copies})
        visit.photos.append(
            store.add_photo(transaction, visit.id, facts.sha256, facts.taken_at, photo.diagnosis)
        )
    return store.store_verdict(transaction, visit)
