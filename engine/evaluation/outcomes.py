"""Diagnoses beside the truth, and shares with their intervals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from rich.progress import Progress

from engine.datasets.samples import Sample
from engine.diagnosis import Diagnoser, Diagnosis, Status
from engine.evaluation.detection import Detection
from engine.intervals import wilson_interval
from engine.labels import is_healthy

_ALL_BOXES = 0.001


@dataclass(frozen=True)
class Outcome:
    sample: Sample
    diagnosis: Diagnosis

    @property
    def right(self) -> bool:
        return self.diagnosis.label == self.sample.label

    @property
    def diagnosed(self) -> bool:
        return self.diagnosis.status == Status.DIAGNOSED

    @property
    def called_healthy(self) -> bool:
        return is_healthy(self.diagnosis.label or "")

    @property
    def health_right(self) -> bool:
        return self.diagnosis.label is not None and self.called_healthy == is_healthy(self.sample.label)

    @property
    def detections(self) -> list[Detection]:
        sides = [self.diagnosis.width, self.diagnosis.height] * 2
        return [
            ([x / side for x, side in zip(box.xyxy, sides, strict=True)], box.label, box.score)
            for box in self.diagnosis.boxes
        ]


@dataclass(frozen=True)
class Figure:
    """A value in 0..1 with its 95% interval. All are NaN when nothing was counted."""

    value: float
    low: float
    high: float
    n: int


def share(flags: Iterable[bool]) -> Figure:
    counted = list(flags)
    if not counted:
        return Figure(float("nan"), float("nan"), float("nan"), 0)
    count, total = sum(counted), len(counted)
    return Figure(count / total, *wilson_interval(count, total), total)


def diagnose_samples(
    engine: Diagnoser, samples: Sequence[Sample], progress: Progress, crop: str | None = None
) -> list[Outcome]:
    """The files as they are on disk, the way `leafclinic diagnose --min-score 0.001` takes them."""
    return [
        Outcome(sample, engine.diagnose(sample.photo(), crop, _ALL_BOXES))
        for sample in progress.track(samples, description=samples[0].source)
    ]
