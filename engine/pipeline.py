"""One photo's way: evidence from the networks, a verdict, and the Diagnosis that reports both."""

import os
import threading
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from engine.devices import pick_device
from engine.diagnosis import DEFAULT_MIN_SCORE, Box, Candidate, CornStages, Diagnosis, PlantMap, Status
from engine.labels import CORN, is_healthy, normalise_crop
from engine.photos import Photo, read_photo
from engine.pixels import Floats
from engine.runtime import move_to
from engine.verdict.belief import sharpen
from engine.verdict.decision import Verdict, decide
from engine.verdict.evidence import Evidence, gather
from engine.weights.model import SHIPPED, Model, load_model

_CANDIDATES = 5


class Engine:
    """Diagnoses photos with one model. Safe to share between threads."""

    def __init__(self, model: Model, device: str = "auto") -> None:
        self.model = model
        move_to(model, pick_device(device))
        self._one_at_a_time = threading.Lock()  # one photo already uses every core

    @classmethod
    def load(cls, weights: str | os.PathLike[str] | None = None, device: str = "auto") -> "Engine":
        """The shipped model, or the one in a weights file."""
        return cls(load_model(Path(weights or SHIPPED)), device)

    @property
    def version(self) -> str:
        return self.model.version

    @property
    def labels(self) -> list[str]:
        return self.model.metadata.labels

    @property
    def assessed_crops(self) -> list[str]:
        return self.model.metadata.assessed_crops

    def diagnose(
        self, photo: Photo, crop: str | None = None, min_score: float = DEFAULT_MIN_SCORE
    ) -> Diagnosis:
        """A named crop narrows the labels. `min_score` changes only which boxes are listed."""
        crop = normalise_crop(crop)
        with self._one_at_a_time:
            evidence = gather(self.model, np.asarray(photo.image), crop)
        verdict = decide(self.model, evidence, crop, self.model.metadata.calibration)
        result = Diagnosis(
            photo=photo.name,
            width=photo.width,
            height=photo.height,
            model=self.version,
            status=verdict.status,
            reason=verdict.reason,
            label=None,
            confidence=0,
            boxes=self._boxes(photo, evidence, verdict, min_score),
        )
        if verdict.status != Status.NO_PLANT:
            result.candidates = _candidates(self.labels, verdict.belief)[:_CANDIDATES]
            result.label, result.confidence = result.candidates[0].label, result.candidates[0].probability
            result.other_diseases = self._other_diseases(evidence, verdict)
            result.corn = self._corn_stages(evidence, result.label)
            crops = tuple(self.model.detector.crops)
            result.plant_map = PlantMap(crops, evidence.leaves.plant_map(verdict.belief))
        return result

    def try_out(self) -> None:
        """Raises if any network fails to run. Naming corn brings in the cascade."""
        self.diagnose(Photo("trial", Image.new("RGB", (256, 256), "green"), 256, 256), CORN)

    def _boxes(self, photo: Photo, evidence: Evidence, verdict: Verdict, min_score: float) -> list[Box]:
        """For people, one label per leaf. Below the default score, runner-up labels too, as mAP needs."""
        for_people = min_score >= DEFAULT_MIN_SCORE
        if for_people and verdict.status == Status.NO_PLANT:
            return []
        corners = (evidence.leaves.boxes.astype(float) * ([photo.width, photo.height] * 2)).round(1).tolist()
        boxes, listed = [], set()
        for leaf, label, score in evidence.leaves.ranked(verdict.belief, verdict.dissenting):
            if score >= min_score and not (for_people and leaf in listed):
                boxes.append(Box(xyxy=corners[leaf], label=self.labels[label], score=round(score, 5)))
                listed.add(leaf)
        return boxes

    def _other_diseases(self, evidence: Evidence, verdict: Verdict) -> list[Candidate]:
        if not verdict.dissenting:
            return []
        own = evidence.leaves.label_probabilities[verdict.dissenting]
        own = sharpen(own, self.model.metadata.calibration.sharpness)
        return _candidates(self.labels, (own * (own == own.max(1, keepdims=True))).max(0))

    def _corn_stages(self, evidence: Evidence, label: str) -> CornStages | None:
        cascade, reading = self.model.cascade, evidence.corn
        if not (cascade and reading and label in cascade.labels):
            return None
        diseases = (reading.probabilities + 1e-9) * np.array([not is_healthy(x) for x in cascade.labels])
        return CornStages(
            healthy=round(reading.gate_healthy, 4),
            diseased=round(1 - reading.gate_healthy, 4),
            diseases=_candidates(cascade.labels, diseases / diseases.sum()),
        )


def diagnose(
    photo: str | os.PathLike[str] | bytes, crop: str | None = None, min_score: float = DEFAULT_MIN_SCORE
) -> Diagnosis:
    """Diagnose a file or its bytes with the shipped model, which is loaded once. Raises PhotoError."""
    decoded = read_photo(photo)
    return _shipped_engine().diagnose(decoded, crop, min_score)


@cache
def _shipped_engine() -> Engine:
    return Engine.load()


def _candidates(labels: list[str], probabilities: Floats) -> list[Candidate]:
    """Likeliest first, without the labels that are ruled out."""
    return [
        Candidate(label=labels[index], probability=round(float(probabilities[index]), 4))
        for index in np.argsort(-probabilities, kind="stable")
        if probabilities[index] > 0
    ]
