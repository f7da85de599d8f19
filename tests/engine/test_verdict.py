"""The rules of the four statuses, on made-up evidence."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import torch

from engine.corn.cascade import CornReading
from engine.corn.config import CornConfig
from engine.datasets.samples import NOT_A_PLANT, Sample
from engine.diagnosis import Reason, Status
from engine.labels import normalise_crop
from engine.pmjdm.config import DetectorConfig
from engine.pmjdm.leaves import Leaves
from engine.training.calibration import Case, calibrate
from engine.verdict.belief import Calibration
from engine.verdict.decision import decide
from engine.verdict.evidence import Evidence
from engine.verdict.familiarity import References
from engine.verdict.quality import find_fault
from engine.weights.metadata import Metadata
from tests.made_up_photos import leaf_photo

BLIGHT, MOLD, MITES = "tomato-late_blight", "tomato-leaf_mold", "tomato-spider_mites"
HEALTHY, POTATO, PEACH = "tomato-healthy", "potato-late_blight", "peach-healthy"
CORN = RUST, CORN_HEALTHY, DAMAGE = ["corn-common_rust", "corn-healthy", "corn-other_damage"]
LABELS = [*CORN, PEACH, "potato-healthy", POTATO, HEALTHY, BLIGHT, MOLD, MITES]
COUNTS = dict.fromkeys(LABELS, 100) | {MITES: 2}
CALIBRATION = Calibration(min_familiarity=0.5, plant_familiarity=0.2, plant_score=0.4)


def model_with(counts):
    references = References(len(LABELS), 2)
    references.descriptors[:, 0], references.labels = 1, torch.arange(len(LABELS))
    return SimpleNamespace(
        metadata=Metadata(label_counts=counts, credits={}, detector=DetectorConfig(), corn=CornConfig()),
        detector=SimpleNamespace(labels=LABELS),
        cascade=SimpleNamespace(labels=CORN, healthy_index=1),
        references=references,
    )


MODEL = model_with(COUNTS)


def seen(*leaves, familiarity=0.9, score=0.9, corn=None, fault=None):
    """Evidence of equal leaves, each given as {label: probability}."""
    own = np.float32([[leaf.get(label, 1e-4) for label in LABELS] for leaf in leaves])
    own /= own.sum(1, keepdims=True)
    found = Leaves(
        boxes=np.float32([[0, 0, 0.5, 0.5]] * len(leaves)),
        scores=np.full(len(leaves), score, np.float32),
        label_probabilities=own,
        crop_probabilities=np.ones((len(leaves), 4), np.float32),
        crop_of_label=np.array([0, 0, 0, 1, 2, 2, 3, 3, 3, 3]),
        photo_probabilities=own.mean(0),
        descriptor=np.float32([familiarity, (1 - familiarity**2) ** 0.5]),
        grid=np.zeros((4, 5), np.float32),
    )
    return Evidence(found, corn and CornReading(corn[0], np.float32(corn[1])), fault)


CASES = {
    "a clear disease": (seen({BLIGHT: 1}), None, "diagnosed", None, BLIGHT),
    "a toss-up": (seen({BLIGHT: 0.6, MOLD: 0.4}), None, "uncertain", "low_confidence", BLIGHT),
    "enough for a disease": (seen({BLIGHT: 0.85, MOLD: 0.15}), None, "diagnosed", None, BLIGHT),
    "too little for healthy": (
        seen({HEALTHY: 0.85, MOLD: 0.15}),
        None,
        "uncertain",
        "low_confidence",
        HEALTHY,
    ),
    "the crop settles it": (seen({POTATO: 0.6, BLIGHT: 0.4}), "tomato", "diagnosed", None, BLIGHT),
    "plainly another crop": (seen({POTATO: 0.97, BLIGHT: 0.03}), "tomato", "uncertain", "other_crop", BLIGHT),
    "a crop it never saw": (seen({BLIGHT: 1}), "cassava", "uncertain", "unknown_crop", BLIGHT),
    "known only healthy": (seen({PEACH: 1}), None, "crop_only", "health_not_assessed", PEACH),
    "perhaps that crop": (seen({PEACH: 0.6, MOLD: 0.4}), None, "uncertain", "low_confidence", PEACH),
    "a rare label": (seen({MITES: 1}), None, "uncertain", "rare_label", MITES),
    "other damage": (seen({DAMAGE: 1}), None, "uncertain", "unnamed_damage", DAMAGE),
    "unlike the data": (seen({BLIGHT: 1}, familiarity=0.3), None, "uncertain", "unfamiliar", BLIGHT),
    "a poor photo": (seen({BLIGHT: 1}, fault=Reason.BLURRED), None, "uncertain", "blurred", BLIGHT),
    "no leaf": (seen({BLIGHT: 1}, familiarity=0.1, score=0.2), "tomato", "no_plant", "no_leaf", BLIGHT),
    "a close-up with no box": (seen({RUST: 1}, score=0.05), None, "diagnosed", None, RUST),
    "too little for a crop": (seen({PEACH: 0.93, HEALTHY: 0.07}), None, "uncertain", "low_confidence", PEACH),
    "familiar enough for a crop": (
        *(seen({PEACH: 1}, familiarity=0.45), None),
        *("crop_only", "health_not_assessed", PEACH),
    ),
    "two leaves, two diseases": (
        *(seen({BLIGHT: 1}, {MOLD: 0.95, BLIGHT: 0.05}), None),
        *("uncertain", "several_diseases", BLIGHT),
    ),
    "one sick leaf in twenty": (
        *(seen(*[{HEALTHY: 1}] * 19, {BLIGHT: 1}), None),
        *("uncertain", "models_disagree", HEALTHY),
    ),
    "the cascade overrules": (
        *(seen({RUST: 0.6, CORN_HEALTHY: 0.4}, corn=(0.99, [0.005, 0.99, 0.005])), None),
        *("diagnosed", None, CORN_HEALTHY),
    ),
    "the cascade objects": (
        *(seen({RUST: 1}, corn=(0.5, [0.05, 0.9, 0.05])), None),
        *("uncertain", "models_disagree", RUST),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_statuses(case):
    evidence, crop, *expected = CASES[case]
    verdict = decide(MODEL, evidence, crop, CALIBRATION)
    assert [verdict.status, verdict.reason, LABELS[verdict.belief.argmax()]] == expected
    assert verdict.belief.sum() == pytest.approx(1, abs=1e-4)


def test_a_second_disease_keeps_its_own_box():
    evidence = seen({BLIGHT: 1}, {BLIGHT: 1}, {MOLD: 1})
    verdict = decide(MODEL, evidence, None, CALIBRATION)
    best = evidence.leaves.ranked(verdict.belief, verdict.dissenting)[:3]
    assert {leaf: LABELS[label] for leaf, label, _ in best} == {0: BLIGHT, 1: BLIGHT, 2: MOLD}


def test_assessed_crops_follow_from_the_label_counts():
    assert MODEL.metadata.assessed_crops == ["corn", "potato", "tomato"]
    assert "peach" in model_with(COUNTS | {"peach-leaf_curl": 15}).metadata.assessed_crops
    assert "corn" not in model_with(COUNTS | {RUST: 14}).metadata.assessed_crops


@pytest.mark.parametrize(
    ("typed", "crop"),
    [
        (" Maize ", "corn"),
        ("Maize (corn)", "corn"),
        ("TOMATO", "tomato"),
        ("Sweet  potato", "sweet_potato"),
        (" ", None),
    ],
)
def test_crops_as_people_type_them(typed, crop):
    assert normalise_crop(typed) == crop


def test_calibration_shuts_out_wrong_answers_strangers_and_things():
    def cases(label, count, evidence):
        return [Case(Sample(None, "field", label), evidence)] * count

    right = cases(BLIGHT, 60, seen({BLIGHT: 0.97, MOLD: 0.03}))
    wrong = cases(MOLD, 15, seen({BLIGHT: 0.75, MOLD: 0.25}))
    beans = cases("bean", 30, seen({BLIGHT: 1}, familiarity=0.5))
    things = cases(NOT_A_PLANT, 10, seen({BLIGHT: 1}, familiarity=0.1, score=0.2))
    calibration = calibrate(MODEL, right + wrong, [], beans + things)
    statuses = [decide(MODEL, group[0].evidence, None, calibration).status for group in (right, wrong, beans)]
    assert statuses == [Status.DIAGNOSED, Status.UNCERTAIN, Status.UNCERTAIN]
    assert decide(MODEL, things[0].evidence, None, calibration).status == Status.NO_PLANT


FAULTS = {
    None: lambda image: image,
    Reason.TOO_SMALL: lambda image: image[::2, ::2],
    Reason.TOO_DARK: lambda image: image // 8,
    Reason.TOO_BRIGHT: lambda image: 235 + image // 13,
    Reason.NO_COLOUR: lambda image: image[..., [1, 1, 1]],
    Reason.BLURRED: lambda image: cv2.GaussianBlur(image, (0, 0), 3),
}


def test_a_purple_leaf_among_green_ones_is_not_judged():
    image = np.full((300, 300, 3), (60, 140, 50), np.uint8)
    cv2.circle(image, (150, 150), 60, (130, 70, 150), -1)
    assert find_fault(image, np.float32([0.3, 0.3, 0.7, 0.7])) == Reason.ODD_COLOURS


@pytest.mark.parametrize("fault", FAULTS)
def test_photos_that_cannot_be_judged(fault):
    image = np.asarray(leaf_photo(HEALTHY, np.random.default_rng(0))[0])
    assert find_fault(np.ascontiguousarray(FAULTS[fault](image)), np.float32([0.2, 0.2, 0.8, 0.8])) == fault
