"""Made-up photos of what the tiny model has not learnt, and of what it has."""

import hashlib
from unittest.mock import patch

import numpy as np

from engine.datasets.samples import Sample
from engine.photos import read_photo
from tests.made_up_photos import COLOURS, leaf_photo

BEAN, SMUT = "bean-unassessed", "corn-smut"
NEW_COLOURS = {BEAN: (200, 30, 30), SMUT: (20, 60, 30)}


def write_photos(folder, looks, count, label=None, source="new"):
    """Photos that look like one label, in a folder named after the label that they are given."""
    label = label or looks
    (folder / label).mkdir(parents=True, exist_ok=True)
    seed = hashlib.sha256(f"{folder.name} {looks} {label}".encode()).digest()
    random, samples = np.random.default_rng(list(seed)), []
    for number in range(count):
        path = folder / label / f"{looks}-{number}.png"
        with patch.dict(COLOURS, NEW_COLOURS):
            leaf_photo(looks, random)[0].save(path)
        samples.append(Sample(path, source, label))
    return samples


def answers(engine, folder, looks, count=6):
    """What an engine says of photos that it has never seen."""
    samples = write_photos(folder / "unseen", looks, count)
    return [engine.diagnose(read_photo(sample.path)) for sample in samples]
