"""What the engine says about one photo. Light to import: no torch."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from engine.photos import Photo

DEFAULT_MIN_SCORE = 0.5


class Status(StrEnum):
    DIAGNOSED = "diagnosed"
    UNCERTAIN = "uncertain"
    CROP_ONLY = "crop_only"
    NO_PLANT = "no_plant"


class Reason(StrEnum):
    """Why a photo is not `diagnosed`."""

    NO_LEAF = "no_leaf"
    TOO_SMALL = "too_small"
    TOO_DARK = "too_dark"
    TOO_BRIGHT = "too_bright"
    NO_COLOUR = "no_colour"
    ODD_COLOURS = "odd_colours"
    BLURRED = "blurred"
    UNKNOWN_CROP = "unknown_crop"
    OTHER_CROP = "other_crop"
    UNFAMILIAR = "unfamiliar"
    HEALTH_NOT_ASSESSED = "health_not_assessed"
    UNNAMED_DAMAGE = "unnamed_damage"
    RARE_LABEL = "rare_label"
    MODELS_DISAGREE = "models_disagree"
    SEVERAL_DISEASES = "several_diseases"
    LOW_CONFIDENCE = "low_confidence"

    @property
    def explanation(self) -> str:
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Reason.NO_LEAF: "No leaf was found in the photo.",
    Reason.TOO_SMALL: "The photo is too small to show the symptoms.",
    Reason.TOO_DARK: "The photo is too dark to judge.",
    Reason.TOO_BRIGHT: "The photo is too bright to judge.",
    Reason.NO_COLOUR: "The photo has no colour, and symptoms are told apart by colour.",
    Reason.ODD_COLOURS: "The leaves look purple or the colours are inverted, so the model cannot judge them.",
    Reason.BLURRED: "The photo is too blurred to judge.",
    Reason.UNKNOWN_CROP: "The model has not learnt the crop that was named.",
    Reason.OTHER_CROP: "The photo does not look like the crop that was named.",
    Reason.UNFAMILIAR: "This is unlike the photos the model learnt from. It may be another crop or problem.",
    Reason.HEALTH_NOT_ASSESSED: "The model knows this crop, but has not learnt to assess its health.",
    Reason.UNNAMED_DAMAGE: "The leaf looks damaged, but not by a problem that the model can name.",
    Reason.RARE_LABEL: "The model has seen too few examples of this condition to be trusted on it.",
    Reason.MODELS_DISAGREE: "The models disagree about this photo.",
    Reason.SEVERAL_DISEASES: "The leaves seem to have different diseases. Photograph each leaf on its own.",
    Reason.LOW_CONFIDENCE: "The model is not sure enough to act on.",
}


class Candidate(BaseModel):
    label: str
    probability: float


class Box(BaseModel):
    xyxy: tuple[float, float, float, float] = Field(description="Pixels of the upright photo at full size")
    label: str
    score: float


class CornStages(BaseModel):
    """Both stages of the corn cascade."""

    healthy: float = Field(description="Stage 1: probability that the leaf is healthy")
    diseased: float = Field(description="Stage 1: probability that it is not")
    diseases: list[Candidate] = Field(description="Stage 2: which problem, given that there is one")


@dataclass(frozen=True)
class PlantMap:
    """The crop at each pixel, on a small grid that stretches over the whole upright photo."""

    crops: tuple[str, ...]
    pixels: NDArray[np.uint8]  # 0 is background, i is crops[i - 1]


class Diagnosis(BaseModel):
    model_config = ConfigDict(arbitrary_types_allowed=True)

    photo: str
    width: int
    height: int
    model: str
    status: Status
    label: str | None = Field(description="The best guess whatever the status; null for no_plant")
    confidence: float
    reason: Reason | None = None
    candidates: list[Candidate] = []
    other_diseases: list[Candidate] = Field(default=[], description="Further diseases seen on other leaves")
    boxes: list[Box] = []
    corn: CornStages | None = None
    plant_map: SkipJsonSchema[PlantMap | None] = Field(default=None, exclude=True, repr=False)


class Diagnoser(Protocol):
    """What the rest of the product needs of the engine."""

    @property
    def version(self) -> str: ...

    @property
    def labels(self) -> list[str]: ...

    @property
    def assessed_crops(self) -> list[str]: ...

    def diagnose(
        self, photo: Photo, crop: str | None = None, min_score: float = DEFAULT_MIN_SCORE
    ) -> Diagnosis: ...
