"""One calibrated distribution over the labels, from the detector and the corn cascade."""

import numpy as np
from scipy.special import logit, softmax

from engine.corn.cascade import CornReading
from engine.pixels import Floats
from engine.settings import Settings

_FLOOR = 1e-6


class Calibration(Settings):
    """Fitted on `val` and stored with the weights. A sharpness is an inverse temperature."""

    sharpness: float = 1.0
    corn_detector_weight: float = 0.5
    corn_classifier_weight: float = 0.5
    corn_gate_weight: float = 0.2
    min_confidence: float = 0.8
    min_healthy_confidence: float = 0.9  # a missed disease costs more than a false alarm
    min_familiarity: float = 0.0
    plant_familiarity: float = 0.0  # below both of these there is no plant
    plant_score: float = 0.0

    def with_confidence(self, confidence: float) -> "Calibration":
        """Healthy is allowed a third of the doubt that a disease is."""
        healthy = round(1 - (1 - confidence) / 3, 3)
        return self.model_copy(update={"min_confidence": confidence, "min_healthy_confidence": healthy})


def sharpen(probabilities: Floats, sharpness: float) -> Floats:
    return softmax(sharpness * np.log(probabilities + _FLOOR), axis=-1)


def corn_belief(detector: Floats, reading: CornReading, healthy: int, calibration: Calibration) -> Floats:
    """Over the corn labels: a weighted product of three opinions, so any of them can overrule another."""
    logits = calibration.corn_detector_weight * np.log(detector / detector.sum() + _FLOOR)
    logits += calibration.corn_classifier_weight * np.log(reading.probabilities + _FLOOR)
    logits[healthy] += calibration.corn_gate_weight * logit(np.clip(reading.gate_healthy, 0.01, 0.99))
    return softmax(logits)
