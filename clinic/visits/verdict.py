"""The one rule for a visit's current verdict, from its photos, reviews and decisions."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from typing import Protocol

from pydantic import BaseModel, Field

from clinic.visits.findings import Decision, Finding, Outcome, Review
from engine.diagnosis import Candidate, Diagnosis, Reason
from engine.labels import crop_of, is_healthy, is_named

_MOST_CANDIDATES = 5
POOR_PHOTO = {Reason.TOO_SMALL, Reason.TOO_DARK, Reason.TOO_BRIGHT, Reason.NO_COLOUR, Reason.BLURRED}
_GUESS_IS_SUSPECT = {Reason.UNKNOWN_CROP, Reason.OTHER_CROP, Reason.UNFAMILIAR, Reason.ODD_COLOURS}


class VisitStatus(StrEnum):
    """A photo's statuses, and one that only a person can give."""

    DIAGNOSED = "diagnosed"
    UNCERTAIN = "uncertain"
    CROP_ONLY = "crop_only"
    NO_PLANT = "no_plant"
    OTHER_PROBLEM = "other_problem"


class Source(StrEnum):
    MODEL = "model"
    REVIEW = "review"
    DECISION = "decision"


class VisitReason(StrEnum):
    """Why a visit is uncertain, where no single prediction says so."""

    PHOTOS_DISAGREE = "photos_disagree"
    REVIEWERS_DISAGREE = "reviewers_disagree"
    UNUSABLE = "unusable"

    @property
    def explanation(self) -> str:
        return {
            VisitReason.PHOTOS_DISAGREE: "The photos of this visit do not point to one answer.",
            VisitReason.REVIEWERS_DISAGREE: "The reviewers disagree. An agronomist will settle it.",
            VisitReason.UNUSABLE: "A person looked, and could not tell from these photos.",
        }[self]


class Verdict(BaseModel):
    status: VisitStatus
    source: Source = Source.MODEL
    label: str | None = Field(default=None, description="Only when diagnosed; guesses are in `candidates`")
    problem: str | None = Field(default=None, description="Only for other_problem")
    crop: str | None = Field(default=None, description="The crop recognised, else the one that was named")
    confidence: float | None = Field(default=None, description="The model's; null for a person's verdict")
    reason: Reason | VisitReason | None = None
    candidates: list[Candidate] = []
    other_diseases: list[Candidate] = []

    @property
    def best_guess(self) -> str | None:
        return self.label or next((candidate.label for candidate in self.candidates), None)

    @property
    def is_settled(self) -> bool:
        return self.status in (VisitStatus.DIAGNOSED, VisitStatus.OTHER_PROBLEM)

    @property
    def is_healthy(self) -> bool:
        return self.label is not None and is_healthy(self.label)

    @property
    def needs_review(self) -> bool:
        if self.source is Source.MODEL:
            return self.status in (VisitStatus.UNCERTAIN, VisitStatus.CROP_ONLY)
        return self.reason is VisitReason.REVIEWERS_DISAGREE

    def says_the_same(self, other: "Verdict") -> bool:
        return _answer(self) == _answer(other)


class JudgedPhoto(Protocol):
    @property
    def diagnosis(self) -> Diagnosis: ...

    @property
    def reviews(self) -> Sequence[Review]: ...


def visit_verdict(
    photos: Sequence[JudgedPhoto], decisions: Sequence[Decision] = (), named_crop: str | None = None
) -> Verdict:
    """The last decision wins. Without one, each photo speaks through its reviews, else its prediction."""
    if decided := [decision for decision in decisions if decision.outcome]:
        verdict = _from_finding(decided[-1], Source.DECISION)
    else:
        verdict = _combine([photo_verdict(photo) for photo in photos])
    return verdict.model_copy(update={"crop": verdict.crop or named_crop})


def model_verdict(diagnoses: Iterable[Diagnosis]) -> Verdict:
    """What the visit's verdict would be had no person looked."""
    return _combine([_from_diagnosis(diagnosis) for diagnosis in diagnoses])


def photo_verdict(photo: JudgedPhoto) -> Verdict:
    if not photo.reviews:
        return _from_diagnosis(photo.diagnosis)
    return _unanimous([_from_finding(review, Source.REVIEW) for review in photo.reviews])


def is_doubted_by(verdict: Verdict, later: Diagnosis) -> bool:
    """Whether a person's verdict may be outdated by a photo that they did not see."""
    if verdict.source is Source.MODEL or later.label is None:
        return False
    # Healthy leaves grow beside sick ones.
    return later.label != verdict.label and not (verdict.is_settled and is_healthy(later.label))


def _answer(verdict: Verdict) -> tuple[VisitStatus, str | None, str]:
    return verdict.status, verdict.label, (verdict.problem or "").casefold()


def _from_diagnosis(diagnosis: Diagnosis) -> Verdict:
    status, guess = VisitStatus(diagnosis.status), diagnosis.label
    crop_is_known = status in (VisitStatus.DIAGNOSED, VisitStatus.CROP_ONLY)
    best = [Candidate(label=guess, probability=diagnosis.confidence)] if guess else []
    return Verdict(
        status=status,
        label=guess if status is VisitStatus.DIAGNOSED else None,
        crop=crop_of(guess) if guess and crop_is_known else None,
        confidence=diagnosis.confidence,
        reason=diagnosis.reason,
        candidates=diagnosis.candidates or best,
        other_diseases=diagnosis.other_diseases,
    )


def _from_finding(finding: Finding, source: Source) -> Verdict:
    if label := finding.label:
        if is_named(label):
            return Verdict(status=VisitStatus.DIAGNOSED, source=source, label=label, crop=crop_of(label))
        return Verdict(
            status=VisitStatus.UNCERTAIN, source=source, crop=crop_of(label), reason=Reason.UNNAMED_DAMAGE
        )
    if finding.outcome is Outcome.OTHER_PROBLEM:
        return Verdict(status=VisitStatus.OTHER_PROBLEM, source=source, problem=finding.problem)
    if finding.outcome is Outcome.NOT_A_PLANT:
        return Verdict(status=VisitStatus.NO_PLANT, source=source, reason=Reason.NO_LEAF)
    return Verdict(status=VisitStatus.UNCERTAIN, source=source, reason=VisitReason.UNUSABLE)


def _unanimous(reviewed: list[Verdict]) -> Verdict:
    if all(verdict.says_the_same(reviewed[0]) for verdict in reviewed):
        return reviewed[0]
    return Verdict(status=VisitStatus.UNCERTAIN, source=Source.REVIEW, reason=VisitReason.REVIEWERS_DISAGREE)


def _combine(photos: list[Verdict]) -> Verdict:
    plants = [photo for photo in photos if photo.status is not VisitStatus.NO_PLANT] or photos
    clear = [photo for photo in plants if photo.reason not in (*POOR_PHOTO, VisitReason.UNUSABLE)]
    if not clear:
        return _pooled(plants[-1], plants)
    reviewed = [photo for photo in clear if photo.source is Source.REVIEW]
    if disputed := [photo for photo in reviewed if photo.needs_review]:
        return disputed[0]
    # A person's "sick" settles the visit. Their "healthy" speaks for that leaf only.
    if sick := [photo for photo in reviewed if not photo.is_healthy]:
        return _unanimous([photo for photo in sick if photo.is_settled] or sick)
    lead = max(clear, key=_weight)
    if _is_contradicted(lead, clear):
        lead = Verdict(status=VisitStatus.UNCERTAIN, reason=VisitReason.PHOTOS_DISAGREE)
    return _pooled(lead, clear)


def _weight(photo: Verdict) -> tuple[bool, bool, bool, float]:
    """A sure disease leads, then a sure "healthy", then a recognised crop, then the best guess."""
    confidence = 1.0 if photo.confidence is None else photo.confidence
    return photo.is_settled and not photo.is_healthy, photo.is_settled, photo.crop is not None, confidence


def _is_contradicted(lead: Verdict, photos: list[Verdict]) -> bool:
    """Each extra photo is another chance of a confident mistake, so one sure photo is not enough."""
    if lead.status is VisitStatus.UNCERTAIN:
        return False
    # Healthy leaves grow beside sick ones.
    relevant = [
        photo for photo in photos if lead.is_healthy or not (photo.is_healthy and photo.crop == lead.crop)
    ]
    against = [photo for photo in relevant if not _supports(photo, lead)]
    if lead.is_healthy:
        return bool(against)
    return any(photo.crop for photo in against) or 2 * len(against) >= len(relevant)


def _supports(photo: Verdict, lead: Verdict) -> bool:
    if photo.reason in _GUESS_IS_SUSPECT:
        return False
    if lead.status is VisitStatus.CROP_ONLY:
        return crop_of(photo.best_guess or "") == lead.crop
    return photo.best_guess == lead.label


def _pooled(lead: Verdict, photos: list[Verdict]) -> Verdict:
    """The lead's verdict with every photo's candidates, so that a warning on one photo is not lost."""
    if lead.source is Source.REVIEW:
        return lead
    candidates = _strongest(candidate for photo in photos for candidate in photo.candidates)
    others = _strongest(candidate for photo in photos for candidate in photo.other_diseases)
    return lead.model_copy(
        update={
            "candidates": candidates,
            "other_diseases": [other for other in others if other.label != lead.label],
        }
    )


def _strongest(candidates: Iterable[Candidate]) -> list[Candidate]:
    best: dict[str, Candidate] = {}
    for candidate in sorted(candidates, key=lambda candidate: -candidate.probability):
        best.setdefault(candidate.label, candidate)
    return list(best.values())[:_MOST_CANDIDATES]
