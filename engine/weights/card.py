"""How a model did on held-out photos when it was made. It travels in the weights file."""

from enum import StrEnum

from pydantic import Field, NonNegativeInt

from engine.settings import Settings


class PhotoSet(StrEnum):
    OWN = "own"  # held out from the corrections and datasets
    ORIGINAL = "original"  # the field photos held out from the first training
    UNKNOWN = "unknown"  # other crops and things, for which any answer is wrong


class Figures(Settings):
    """Counts of photos."""

    photos: NonNegativeInt
    right: NonNegativeInt  # the best guess, whatever the status
    diagnosed: NonNegativeInt
    misdiagnosed: NonNegativeInt
    wrong_crop: NonNegativeInt  # `crop_only` as another crop

    @property
    def well_diagnosed(self) -> int:
        return self.diagnosed - self.misdiagnosed


class Outcome(StrEnum):
    BETTER = "better"
    NO_BETTER = "no better"
    WORSE = "worse"


class Comparison(Settings):
    """With the model that was retrained, on the same photos."""

    parent: str
    parent_figures: dict[PhotoSet, Figures]
    outcome: Outcome
    reasons: list[str]  # why it is not better


class Card(Settings):
    figures: dict[PhotoSet, Figures] = Field(default_factory=dict)
    own_photos: NonNegativeInt = 0  # learnt by retraining
    new_labels: tuple[str, ...] = ()  # that the first training did not have
    comparison: Comparison | None = None
