"""The rules that give a photo its status."""

from dataclasses import dataclass

from engine.diagnosis import Reason, Status
from engine.labels import crop_of, is_healthy, is_named
from engine.pixels import Floats
from engine.verdict.belief import Calibration, sharpen
from engine.verdict.evidence import Evidence, believe, labels_of
from engine.weights.model import Model

_PLAINLY_ANOTHER_CROP = 0.15  # the named crop's probability
_FIRM_OPINION = 0.8
_CLEAR_LEAF = 0.35
_SECOND_DISEASE = 0.75
# For `crop_only`, as shares of what "healthy" is allowed and needs. An unknown crop that passes for a known
# one, as bean does for soybean, looks familiar enough: doubt gives it away.
_CROP_DOUBT, _CROP_FAMILIARITY = 0.5, 0.75


@dataclass(frozen=True)
class Verdict:
    status: Status
    reason: Reason | None
    belief: Floats  # per label
    dissenting: list[int]  # leaves that plainly show another disease than the photo's


def decide(model: Model, evidence: Evidence, crop: str | None, calibration: Calibration) -> Verdict:
    belief = believe(model, evidence, calibration)
    leaves = evidence.leaves
    if (
        leaves.scores[0] < calibration.plant_score
        and model.references.similarities(leaves.descriptor).max() < calibration.plant_familiarity
    ):
        unreadable = evidence.fault in (Reason.TOO_SMALL, Reason.TOO_DARK)
        return Verdict(Status.NO_PLANT, evidence.fault if unreadable else Reason.NO_LEAF, belief, [])

    reason = evidence.fault
    if crop is not None and not (named := labels_of(model, crop)).any():
        reason = Reason.UNKNOWN_CROP
    elif crop is not None:
        if belief[named].sum() < _PLAINLY_ANOTHER_CROP:
            reason = reason or Reason.OTHER_CROP
        belief = belief * named / belief[named].sum()

    dissenting = _dissenting_leaves(model, evidence, belief, calibration)
    reason = reason or _doubt(model, evidence, belief, calibration)
    statuses = {None: Status.DIAGNOSED, Reason.HEALTH_NOT_ASSESSED: Status.CROP_ONLY}
    healthy = is_healthy(model.detector.labels[belief.argmax()])
    if dissenting and healthy and reason is None:
        reason = Reason.MODELS_DISAGREE  # one plainly sick leaf among sound ones is not "healthy"
    elif dissenting and not healthy and reason == Reason.LOW_CONFIDENCE:
        reason = Reason.SEVERAL_DISEASES
    return Verdict(statuses.get(reason, Status.UNCERTAIN), reason, belief, dissenting)


def _doubt(model: Model, evidence: Evidence, belief: Floats, calibration: Calibration) -> Reason | None:
    best = int(belief.argmax())
    label, metadata = model.detector.labels[best], model.metadata
    assessed = crop_of(label) in metadata.assessed_crops
    least_familiarity = calibration.min_familiarity * (1 if assessed else _CROP_FAMILIARITY)
    if model.references.familiarity(evidence.leaves.descriptor, best) < least_familiarity:
        return Reason.UNFAMILIAR
    if not assessed:
        doubt = 1 - belief[labels_of(model, crop_of(label))].sum()
        sure_of_crop = doubt <= _CROP_DOUBT * (1 - calibration.min_healthy_confidence)
        return Reason.HEALTH_NOT_ASSESSED if sure_of_crop else Reason.LOW_CONFIDENCE
    if not is_named(label):
        return Reason.UNNAMED_DAMAGE
    if not metadata.is_learnt(label):
        return Reason.RARE_LABEL
    if _classifier_objects(model, evidence, label):
        return Reason.MODELS_DISAGREE
    needed = calibration.min_healthy_confidence if is_healthy(label) else calibration.min_confidence
    return Reason.LOW_CONFIDENCE if belief[best] < needed else None


def _classifier_objects(model: Model, evidence: Evidence, label: str) -> bool:
    if not (model.cascade and evidence.corn and label in model.cascade.labels):
        return False
    opinion = evidence.corn.probabilities
    return bool(opinion.max() > _FIRM_OPINION and model.cascade.labels[opinion.argmax()] != label)


def _dissenting_leaves(
    model: Model, evidence: Evidence, belief: Floats, calibration: Calibration
) -> list[int]:
    leaves, labels, metadata = evidence.leaves, model.detector.labels, model.metadata
    own = sharpen(leaves.label_probabilities, calibration.sharpness)
    return [
        leaf
        for leaf, best in enumerate(own.argmax(1))
        if leaves.scores[leaf] > _CLEAR_LEAF
        and own[leaf, best] > _SECOND_DISEASE
        and best != belief.argmax()
        and belief[best] > 0  # zero outside a named crop
        and not is_healthy(labels[best])
        and is_named(labels[best])
        and metadata.is_learnt(labels[best])
    ]
