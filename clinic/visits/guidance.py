"""Which advice a visit gets. Chemical advice is only ever inside `advice`, which needs a diagnosis."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import BaseModel, Field

from clinic.service import Clinic
from clinic.visits.verdict import Source, Verdict, VisitReason, VisitStatus, model_verdict
from clinic.visits.visit import Visit
from engine.advice import Advice, AdviceLibrary, LookAlike, Urgency
from engine.diagnosis import Candidate, Reason
from engine.labels import condition_of, crop_of

LIKELY = 0.15
_WORTH_CHECKING = 0.05
_MOST_POSSIBILITIES = 3


class UrgentWarning(BaseModel):
    label: str
    name: str
    text: str
    only_suspected: bool
    language: str


class Possibility(BaseModel):
    """A condition to check for by eye."""

    label: str
    name: str
    probability: float
    symptoms: list[str]
    look_alikes: list[LookAlike]
    language: str


class Guidance(BaseModel):
    warnings: list[UrgentWarning]
    today: list[str]
    advice: Advice | None = Field(description="Only for a diagnosed visit whose label has advice")
    chemical_safety: list[str] = Field(description="Goes with any chemical advice")
    possibilities: list[Possibility] = Field(description="For an uncertain visit: how to tell them apart")
    also_seen: list[Possibility] = Field(description="Further diseases on other leaves; not a diagnosis")
    retake: list[str]


def guidance_for(clinic: Clinic, visit: Visit) -> Guidance:
    verdict, general = visit.verdict, clinic.advice.general
    advice = clinic.advice.get(verdict.label) if verdict.label else None
    evidence = model_verdict(photo.diagnosis for photo in visit.photos) if _evidence_stands(verdict) else None
    unsure = verdict.status is VisitStatus.UNCERTAIN
    return Guidance(
        warnings=_warnings(clinic.advice, advice, evidence, _disputed_labels(visit)),
        today=advice.today
        if advice
        else []
        if verdict.status is VisitStatus.NO_PLANT
        else general.when_unsure,
        advice=advice,
        chemical_safety=general.chemical_safety if advice and advice.chemical else [],
        possibilities=_possibilities(clinic, evidence.candidates) if evidence and unsure else [],
        also_seen=_possibilities(clinic, evidence.other_diseases) if evidence and not unsure else [],
        retake=general.retake if unsure or verdict.status is VisitStatus.NO_PLANT else [],
    )


def is_urgent(library: AdviceLibrary, verdict: Verdict) -> bool:
    """Whether this verdict, or one of its own candidates, brings an urgent warning."""
    advice = library.get(verdict.label) if verdict.label else None
    return bool(_warnings(library, advice, verdict if _evidence_stands(verdict) else None))


def _evidence_stands(verdict: Verdict) -> bool:
    """The model's candidates count, unless a person has overruled them or they are about another crop."""
    overruled = verdict.source is not Source.MODEL and verdict.is_settled
    return not (overruled or verdict.status is VisitStatus.NO_PLANT or verdict.reason is Reason.UNKNOWN_CROP)


def _disputed_labels(visit: Visit) -> list[str]:
    """One annotator's "late blight" is a warning until an agronomist has settled it."""
    if visit.verdict.reason is not VisitReason.REVIEWERS_DISAGREE:
        return []
    return [review.label for photo in visit.photos for review in photo.reviews if review.label]


def _warnings(
    library: AdviceLibrary, diagnosed: Advice | None, evidence: Verdict | None, disputed: Sequence[str] = ()
) -> list[UrgentWarning]:
    labels = [diagnosed.label] if diagnosed else [*disputed]
    if evidence:
        # Late blight is as urgent when the model cannot choose between potato and tomato.
        shares: defaultdict[str, float] = defaultdict(float)
        for candidate in evidence.candidates:
            shares[condition_of(candidate.label)] += candidate.probability
        labels += [each.label for each in evidence.candidates if shares[condition_of(each.label)] >= LIKELY]
        labels += [each.label for each in evidence.other_diseases]
    warnings: dict[str, UrgentWarning] = {}
    for advice in map(library.get, labels):
        if advice and advice.urgency is Urgency.URGENT and condition_of(advice.label) not in warnings:
            warnings[condition_of(advice.label)] = UrgentWarning(
                **advice.model_dump(), text=advice.warning or "", only_suspected=advice is not diagnosed
            )
    return list(warnings.values())


def _possibilities(clinic: Clinic, candidates: list[Candidate]) -> list[Possibility]:
    # "Strawberry: healthy" is no possibility when the model has never seen a sick strawberry.
    assessed = [each for each in candidates if crop_of(each.label) in clinic.engine.assessed_crops]
    return [
        Possibility(**advice.model_dump(), probability=each.probability)
        for each in assessed[:_MOST_POSSIBILITIES]
        if each.probability >= _WORTH_CHECKING and (advice := clinic.advice.get(each.label))
    ]
