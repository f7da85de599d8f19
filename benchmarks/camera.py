"""Does the model know streak virus and armyworm by the symptom, or by their one source's camera?"""

from collections.abc import Callable, Sequence
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import typer
from PIL import Image

from benchmarks.data import DATA
from engine.datasets.samples import Sample, read_split
from engine.photos import Photo
from engine.pipeline import Engine
from engine.pixels import Pixels, resize

GHANA_ONLY = ("corn-streak_virus", "corn-fall_armyworm")
Change = Callable[[Pixels, Pixels], Pixels]


def as_if_taken_like(image: Pixels, other: Pixels) -> Pixels:
    """With the other photo's size, and its mean and spread of light and colour, compressed anew."""
    own, theirs = (cv2.cvtColor(x, cv2.COLOR_RGB2Lab).reshape(-1, 3).astype(float) for x in (image, other))
    moved = (own - own.mean(0)) / own.std(0) * theirs.std(0) + theirs.mean(0)
    recoloured = cv2.cvtColor(moved.clip(0, 255).astype(np.uint8).reshape(image.shape), cv2.COLOR_Lab2RGB)
    resized = resize(recoloured, other.shape[1], other.shape[0])
    return cv2.imdecode(cv2.imencode(".jpg", resized, [cv2.IMWRITE_JPEG_QUALITY, 70])[1], cv2.IMREAD_COLOR)


def inside(image: Pixels, other: Pixels) -> Pixels:
    """The middle of the photo, in the other photo's surroundings."""
    height, width = image.shape[:2]
    joined, middle = resize(other, width, height), np.s_[height // 8 : -height // 8, width // 8 : -width // 8]
    joined[middle] = image[middle]
    return joined


def labels(
    engine: Engine, samples: Sequence[Sample], others: Sequence[Sample], change: Change
) -> list[str | None]:
    images = (Image.fromarray(change(a.pixels(), b.pixels())) for a, b in zip(samples, cycle(others)))
    return [engine.diagnose(Photo("changed", image, *image.size)).label for image in images]


def main(split: str = "test", weights: Path | None = None) -> None:
    engine, ghana = Engine.load(weights), read_split(DATA / "corn-ghana", split)
    sick = [sample for sample in ghana if sample.label in GHANA_ONLY]
    elsewhere = read_split(DATA / "corn-field", split)
    sound = [sample for sample in read_split(DATA / "plantdoc", split) if sample.label.endswith("healthy")]
    sound_ghana = [sample for sample in ghana if sample.label == "corn-healthy"]
    trials: list[tuple[str, Change, list[Sample], list[Sample]]] = [
        ("As taken", lambda image, _: image, elsewhere, sick),
        ("With the other source's colours and size", as_if_taken_like, elsewhere, sick),
        ("In the other source's surroundings", inside, sound, sound_ghana),
    ]
    for name, change, foreign, ghanaian in trials:
        found = labels(engine, sick, foreign, change)
        kept = sum(label == sample.label for label, sample in zip(found, sick, strict=True))
        mistaken = sum(label in GHANA_ONLY for label in labels(engine, elsewhere, ghanaian, change))
        print(
            f"{name}: {kept} of {len(sick)} streak and armyworm photos are recognised, "
            f"and {mistaken} of {len(elsewhere)} corn-field photos are taken for one of them"
        )


if __name__ == "__main__":
    typer.run(main)
