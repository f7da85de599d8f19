"""Which photos need a person, in what order, and how many of them go today."""

from collections import Counter
from datetime import datetime, time
from enum import StrEnum
from typing import NamedTuple

from clinic.record.database import Row, Transaction
from clinic.service import Clinic
from clinic.settings import Settings
from clinic.visits.guidance import is_urgent
from clinic.visits.verdict import POOR_PHOTO, Verdict
from engine.diagnosis import Reason

_AUDIT_DAYS = 7
_NEW_TO_THE_MODEL = {Reason.UNKNOWN_CROP, Reason.UNFAMILIAR, Reason.RARE_LABEL, Reason.MODELS_DISAGREE}


class Purpose(StrEnum):
    """In order of priority."""

    URGENT = "urgent"
    REQUESTED = "requested"
    UNSURE = "unsure"
    AUDIT = "audit"


class Wanted(NamedTuple):
    photo_id: int
    visit_id: int
    purpose: Purpose


class Places(NamedTuple):
    """What is left of today's cap."""

    ordinary: int
    audit: int


def _unasked_photos(visits: str) -> str:
    """SQL for the photos of such visits that nobody was asked about, with their latest prediction."""
    return f"""
        SELECT photo_id, visit_id, status AS photo_status, confidence AS photo_confidence, diagnosis
        FROM predictions
        WHERE id IN (SELECT max(id) FROM predictions
                     WHERE visit_id IN (SELECT id FROM visits WHERE {visits})
                       AND photo_id NOT IN (SELECT photo_id FROM studio_tasks)
                       AND photo_id NOT IN (SELECT photo_id FROM reviews)
                     GROUP BY photo_id)"""


def waiting_photos(clinic: Clinic) -> list[Wanted]:
    """The most pressing first. Where annotators disagree or an agronomist is doubted, they cannot help."""
    open_to_annotators = "needs_review AND (source = 'model' OR (source = 'review' AND review_requested))"
    with clinic.record.database.read() as transaction:
        rows = transaction.rows(
            f"""SELECT photo_id, visit_id, photo_confidence, diagnosis ->> 'reason' AS photo_reason,
                       review_requested, status, source, label, reason, candidates, other_diseases
                FROM ({_unasked_photos(open_to_annotators)}) JOIN visits ON id = visit_id
                WHERE review_requested OR photo_status <> 'no_plant' ORDER BY photo_id"""
        )
    turns: Counter[int] = Counter()
    ranked = []
    for row in sorted(rows, key=_information, reverse=True):
        wanted = Wanted(row["photo_id"], row["visit_id"], _purpose(clinic, row))
        # One photo often settles a visit, so every visit gets its first before any gets a second.
        turns[wanted.visit_id] += 1
        ranked.append(((list(Purpose).index(wanted.purpose), turns[wanted.visit_id]), wanted))
    return [wanted for _, wanted in sorted(ranked, key=lambda pair: pair[0])]


def places_left(transaction: Transaction, settings: Settings) -> Places:
    midnight = datetime.combine(settings.today(), time(), settings.time_zone)
    used = Counter(transaction.column("SELECT purpose FROM studio_tasks WHERE chosen_at >= ?", [midnight]))
    reserved = min(settings.audit_daily_places, settings.review_daily_cap // 2) if settings.audit_share else 0
    ordinary = settings.review_daily_cap - reserved - used[Purpose.REQUESTED] - used[Purpose.UNSURE]
    return Places(max(ordinary, 0), max(reserved - used[Purpose.AUDIT], 0))


def due_now(clinic: Clinic) -> list[Wanted]:
    """What today's cap still allows, in the order to send it."""
    settings = clinic.record.settings
    with clinic.record.database.read() as transaction:
        places = places_left(transaction, settings)
        audit = _audit_sample(transaction, settings.audit_share, places.audit) if places.audit else []
    audited = {wanted.photo_id for wanted in audit}
    waiting = [wanted for wanted in waiting_photos(clinic) if wanted.photo_id not in audited]
    urgent = [wanted for wanted in waiting if wanted.purpose is Purpose.URGENT]
    return waiting[: len(urgent) + places.ordinary] + audit


def _audit_sample(transaction: Transaction, share: float, places: int) -> list[Wanted]:
    """Each photo draws one lot. Leaving out those that someone has doubted would flatter the model."""
    rows = transaction.rows(
        f"""SELECT photo_id, visit_id, md5_number_lower(installation || photo_id) / pow(2, 64) AS lot
            FROM ({_unasked_photos(f"created_at > now() - INTERVAL {_AUDIT_DAYS} DAY")}), studio_project
            WHERE photo_status = 'diagnosed' AND lot < ? ORDER BY lot LIMIT ?""",
        [share, places],
    )
    return [Wanted(row["photo_id"], row["visit_id"], Purpose.AUDIT) for row in rows]


def _purpose(clinic: Clinic, row: Row) -> Purpose:
    if is_urgent(clinic.advice, Verdict.model_validate(row)):
        return Purpose.URGENT
    return Purpose.REQUESTED if row["review_requested"] else Purpose.UNSURE


def _information(row: Row) -> float:
    """How much an answer would teach, from 0 to 1. A poor photo teaches nothing."""
    if row["photo_reason"] in POOR_PHOTO:
        return 0
    return 1 if row["photo_reason"] in _NEW_TO_THE_MODEL else 1 - row["photo_confidence"]
