"""Fitting the verdict's probabilities and thresholds on held-out photos."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from engine.datasets.samples import NOT_A_PLANT, Sample
from engine.diagnosis import Status
from engine.labels import is_healthy, is_named
from engine.verdict.belief import Calibration
from engine.verdict.decision import decide
from engine.verdict.evidence import Evidence, believe
from engine.weights.model import Model

# Stricter than the product's targets (92% and 5%): thresholds picked on a small set flatter themselves.
_MIN_PRECISION = 0.95
_MIN_PRECISION_PER_SOURCE = 0.93  # or an easy source would hide a hard one's mistakes
_MAX_UNKNOWN_DIAGNOSED = 0.01
_LEAVES_LOST_AS_NO_PLANT = 0.005
_WEIGHTS = ("sharpness", "corn_detector_weight", "corn_classifier_weight", "corn_gate_weight")


@dataclass(frozen=True)
class Case:
    sample: Sample
    evidence: Evidence


def calibrate(
    model: Model, field: Sequence[Case], other: Sequence[Case], unknown: Sequence[Case]
) -> Calibration:
    """`field` photos set the confidence; `unknown` ones, of no label the model has, set the familiarity."""
    calibration = _fit_probabilities(model, field, [case for case in other if case.evidence.corn])
    calibration = _fit_no_plant(model, [*field, *other, *unknown], calibration)
    return _fit_thresholds(model, field, unknown, calibration)


def _fit_probabilities(model: Model, field: Sequence[Case], lab_corn: Sequence[Case]) -> Calibration:
    """Maximum likelihood, pulled gently towards the defaults.

    Field photos of corn are too few to weigh its three networks, so lab photos help, as a minority.
    """
    cases = [*field, *lab_corn]
    shares = np.ones(len(cases))
    shares[len(field) :] = min(1, len(field) / 2 / max(1, len(lab_corn)))
    truths = [model.detector.labels.index(case.sample.label) for case in cases]
    defaults = np.array([getattr(Calibration(), name) for name in _WEIGHTS])

    def with_weights(values: np.ndarray) -> Calibration:
        return Calibration(**dict(zip(_WEIGHTS, values.round(4).tolist(), strict=True)))

    def surprise(values: np.ndarray) -> float:
        calibration = with_weights(values)
        right = [believe(model, case.evidence, calibration)[i] for case, i in zip(cases, truths, strict=True)]
        # The floor stands for wrong labels in the data, which would otherwise flatten every answer.
        return float(
            -(shares * np.log(np.array(right) + 0.003)).sum() + 2 * np.square(values - defaults).sum()
        )

    bounds = [(0.3, 3), (0.2, 2), (0.2, 2), (0.05, 1)]
    return with_weights(minimize(surprise, defaults, bounds=bounds, options={"eps": 0.01, "maxiter": 30}).x)


def _fit_no_plant(model: Model, cases: Sequence[Case], calibration: Calibration) -> Calibration:
    """The corner of low familiarity and low leaf score that holds most non-plants and almost no leaves."""
    is_leaf = np.array([case.sample.label != NOT_A_PLANT for case in cases])
    nearest = np.array([model.references.similarities(c.evidence.leaves.descriptor).max() for c in cases])
    scores = np.array([case.evidence.leaves.scores[0] for case in cases])
    # The smallest such corner: a leaf of a strange crop should go to review, not be called no plant.
    best = (0, 0.0, 0.0)
    for familiarity in np.arange(0.02, 0.8, 0.01):
        for score in np.arange(0.05, 1.01, 0.05):
            rejected = (nearest < familiarity) & (scores < score)
            if rejected[is_leaf].mean() <= _LEAVES_LOST_AS_NO_PLANT:
                loss = int(rejected[is_leaf].sum() - rejected[~is_leaf].sum())
                best = min(best, (loss, round(float(familiarity), 2), round(float(score), 2)))
    return calibration.model_copy(update={"plant_familiarity": best[1], "plant_score": best[2]})


def _fit_thresholds(
    model: Model, field: Sequence[Case], unknown: Sequence[Case], calibration: Calibration
) -> Calibration:
    """The pair that diagnoses most field photos while keeping precision up and the unknown out."""
    named = [case for case in field if is_named(case.sample.label)]
    known, strangers = (_Answers.of(model, cases, calibration) for cases in (named, unknown))
    sources = np.array([case.sample.source for case in named])
    demands = [(sources == source, _MIN_PRECISION_PER_SOURCE) for source in np.unique(sources)]
    demands.append((np.ones(len(named), bool), _MIN_PRECISION))
    is_leaf = np.array([case.sample.label != NOT_A_PLANT for case in unknown], bool)
    best = (0, 1.0, 1.0)
    for confidence in np.arange(0.7, 0.995, 0.01):
        trial = calibration.with_confidence(float(confidence))
        for familiarity in np.arange(0, 0.9, 0.01):
            given, admitted = known.diagnosed(trial, familiarity), strangers.diagnosed(trial, familiarity)
            precise = all(
                known.right[given & of].sum() >= least * (given & of).sum() for of, least in demands
            )
            wary = admitted.sum() <= _MAX_UNKNOWN_DIAGNOSED * is_leaf.sum() and not admitted[~is_leaf].any()
            if precise and wary:
                best = max(
                    best, (int(given.sum()), round(float(familiarity), 2), round(float(confidence), 2))
                )
    _, familiarity, confidence = best
    return calibration.with_confidence(confidence).model_copy(update={"min_familiarity": familiarity})


@dataclass(frozen=True)
class _Answers:
    """Per photo, what the verdict would say if no threshold held it back."""

    eligible: np.ndarray
    right: np.ndarray
    healthy: np.ndarray
    confidence: np.ndarray
    familiarity: np.ndarray

    @classmethod
    def of(cls, model: Model, cases: Sequence[Case], calibration: Calibration) -> "_Answers":
        lenient = calibration.model_copy(update={"min_confidence": 0, "min_healthy_confidence": 0})
        rows = []
        for case in cases:
            verdict = decide(model, case.evidence, None, lenient)
            best = int(verdict.belief.argmax())
            label = model.detector.labels[best]
            familiarity = model.references.familiarity(case.evidence.leaves.descriptor, best)
            eligible = verdict.status == Status.DIAGNOSED
            rows.append(
                (eligible, label in case.sample.labels, is_healthy(label), verdict.belief[best], familiarity)
            )
        return cls(*np.array(rows, float).reshape(-1, 5).T)

    def diagnosed(self, calibration: Calibration, familiarity: float) -> np.ndarray:
        needed = np.where(self.healthy, calibration.min_healthy_confidence, calibration.min_confidence)
        return (self.eligible > 0) & (self.confidence >= needed) & (self.familiarity >= familiarity)
