"""The photos whose label a person has settled, as training data."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from clinic.datasets.library import CORRECTIONS
from clinic.record.home import Record
from clinic.visits.findings import Decision, Finding, Outcome, Review
from clinic.visits.verdict import POOR_PHOTO, VisitStatus, photo_verdict
from engine.datasets.samples import NOT_A_PLANT, Sample
from engine.diagnosis import Diagnosis
from engine.labels import is_healthy

# A visit is in dispute while its officer doubts it, or its reviewers disagree.
_PHOTOS = """
    SELECT photos.id, photos.visit_id, sha256, diagnosis
    FROM photos JOIN predictions ON photo_id = photos.id JOIN visits ON visits.id = photos.visit_id
    WHERE NOT review_requested AND reason IS DISTINCT FROM 'reviewers_disagree'
      AND visits.id IN (SELECT visit_id FROM reviews UNION SELECT visit_id FROM decisions)
    QUALIFY predictions.id = max(predictions.id) OVER (PARTITION BY photo_id)
    ORDER BY photos.id
"""


class _Photo(BaseModel):
    id: int
    visit_id: int
    sha256: str
    diagnosis: Diagnosis
    reviews: list[Review] = []
    decision: Decision | None = None


def corrected_samples(record: Record) -> list[Sample]:
    """Each file once, grouped by visit. One that was settled in two ways is left out."""
    by_file = defaultdict(list)
    for photos in _visits_seen_by_people(record):
        for photo in photos:
            if label := _settled_label(photo, alone=len(photos) == 1):
                by_file[photo.sha256].append(_sample(record, photo, label))
    return [
        max(copies, key=lambda sample: len(sample.boxes))
        for copies in by_file.values()
        if len({sample.label for sample in copies}) == 1
    ]


def _visits_seen_by_people(record: Record) -> list[list[_Photo]]:
    with record.database.read() as transaction:
        rows = transaction.rows(_PHOTOS)
        reviews = transaction.rows("SELECT * FROM reviews ORDER BY created_at, id")
        decisions = transaction.rows("SELECT * FROM decisions WHERE outcome NOTNULL ORDER BY id")
    photos = {row["id"]: _Photo(**row) for row in rows}
    for review in reviews:
        if review["photo_id"] in photos:
            photos[review["photo_id"]].reviews.append(Review(**review))
    latest = {decision["visit_id"]: decision for decision in decisions}
    visits = defaultdict(list)
    for photo in photos.values():
        # Ids come from one sequence. The agronomist did not see a photo that was added afterwards.
        if (decision := latest.get(photo.visit_id)) and decision["id"] > photo.id:
            photo.decision = Decision(**decision)
        visits[photo.visit_id].append(photo)
    return list(visits.values())


def _settled_label(photo: _Photo, alone: bool) -> str | None:
    findings = {_label_of(review) for review in photo.reviews}
    reviewed = next(iter(findings)) if len(findings) == 1 else None
    if photo.decision is None:
        return reviewed
    decided = _label_of(photo.decision)
    if alone or decided in (None, NOT_A_PLANT) or decided in findings:
        return decided
    # The decision is about the visit, which may also hold a healthy leaf, another disease or a bad shot.
    if photo.reviews:
        return reviewed if reviewed and (reviewed == NOT_A_PLANT or is_healthy(reviewed)) else None
    predicted = photo_verdict(photo)
    if predicted.status is VisitStatus.NO_PLANT or predicted.reason in POOR_PHOTO:
        return None
    looks_healthy = is_healthy(predicted.best_guess or "")
    return decided if is_healthy(decided or "") or not looks_healthy else None


def _label_of(finding: Finding) -> str | None:
    return NOT_A_PLANT if finding.outcome is Outcome.NOT_A_PLANT else finding.label


def _sample(record: Record, photo: _Photo, label: str) -> Sample:
    corners, box_labels = _boxes(photo.reviews, label)
    size = [photo.diagnosis.width, photo.diagnosis.height] * 2
    boxes = (np.reshape(corners, (-1, 4)) / size).clip(0, 1).astype(np.float32)
    path = record.photos.path(photo.sha256)
    return Sample(path, CORRECTIONS, label, boxes, tuple(box_labels), f"visit {photo.visit_id}")


def _boxes(reviews: Sequence[Review], label: str) -> tuple[list[Sequence[float]], list[str]]:
    """The latest boxes that a person drew or accepted, from someone who found this label if possible."""
    drawn = sorted((review for review in reviews if review.boxes), key=lambda review: review.label == label)
    if not drawn or label == NOT_A_PLANT:
        return [], []
    boxes = drawn[-1].boxes
    labels = [box.label for box in boxes]
    if len(set(labels)) == 1:
        # Only the verdict was changed: the leaves are still where they were.
        labels = [label] * len(boxes)
    agrees = label in labels and (not is_healthy(label) or all(map(is_healthy, labels)))
    return ([box.xyxy for box in boxes], labels) if agrees else ([], [])
