"""Two photos of one crop side by side, each diagnosed right alone: are both diseases reported?"""

from collections import Counter
from itertools import combinations
from pathlib import Path

import numpy as np
import typer
from PIL import Image
from rich.progress import Progress

from benchmarks.data import DATA
from engine.datasets.samples import read_split, spread
from engine.evaluation.outcomes import diagnose_samples
from engine.labels import crop_of
from engine.photos import Photo
from engine.pipeline import Engine

PAIRS = 60


def main(split: str = "test", weights: Path | None = None) -> None:
    engine = Engine.load(weights)
    alone = diagnose_samples(engine, read_split(DATA / "plantdoc", split), Progress(disable=True))
    single = [outcome for outcome in alone if len(outcome.sample.labels) == 1]
    extra = sum(bool(outcome.diagnosis.other_diseases) for outcome in single)
    print(f"Photos with one label: a second disease is reported for {extra} of {len(single)}")

    sure = [o.sample for o in single if o.diagnosed and o.right and not o.called_healthy]
    pairs = [
        (a, b)
        for a, b in combinations(sure, 2)
        if a.label != b.label and crop_of(a.label) == crop_of(b.label)
    ]
    tally: Counter[str] = Counter()
    for pair in spread(pairs, PAIRS):
        image = Image.fromarray(np.hstack([sample.pixels() for sample in pair]))
        result = engine.diagnose(Photo("pair", image, *image.size))
        reported = {result.label, *(other.label for other in result.other_diseases)}
        tally[f"{len(reported & {sample.label for sample in pair})} of the 2 reported, {result.status}"] += 1
    for outcome, count in sorted(tally.items(), reverse=True):
        print(f"Pairs with {outcome}: {count} of {tally.total()}")


if __name__ == "__main__":
    typer.run(main)
