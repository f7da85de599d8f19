"""The weights that ship. Accuracy is pinned a little under its measured value, on `val`."""

import io

import numpy as np
import pytest
import torch
from PIL import Image, ImageFilter, ImageOps
from rich.progress import Progress

import leafclinic
from engine.datasets.samples import NOT_A_PLANT, read_split, spread
from engine.diagnosis import Reason, Status
from engine.evaluation.outcomes import diagnose_samples
from engine.evaluation.report import report
from engine.photos import Photo
from engine.pipeline import Engine
from engine.training.recipe import read_recipe
from engine.weights.model import SHIPPED

QUIET = Progress(disable=True)


@pytest.fixture(scope="module")
def engine():
    return Engine.load(device="cpu")


@pytest.fixture(scope="module")
def plantdoc(engine, real_data):
    return diagnose_samples(engine, read_split(real_data / "plantdoc", "val"), QUIET)


def as_photo(image):
    return Photo("altered", image, *image.size)


def test_the_weights_are_small_and_made_by_the_shipped_recipe(engine):
    recipe, metadata = read_recipe("shipped"), engine.model.metadata
    assert SHIPPED.stat().st_size <= 45_000_000
    assert (metadata.detector, metadata.corn) == (recipe.detector, recipe.corn)
    assert metadata.credits.keys() == recipe.sources.keys()
    assert engine.assessed_crops == ["apple", "corn", "grape", "pepper", "potato", "tomato"]
    assert engine.model.memory, "retraining needs the features of the training photos"
    assert all(map(leafclinic.AdviceLibrary().get, engine.labels))


FEATURELESS = {
    "white": Image.new("RGB", (400, 300), "white"),
    "black": Image.new("RGB", (400, 300), "black"),
    "green": Image.new("RGB", (400, 300), (60, 140, 50)),
    "noise": Image.fromarray(np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8)),
    "one pixel": Image.new("RGB", (1, 1), "green"),
    "a line": Image.new("RGB", (5000, 1), "green"),
}


@pytest.mark.parametrize("crop", [None, "corn", "tomato"])
@pytest.mark.parametrize("name", FEATURELESS)
def test_a_picture_of_nothing_is_never_diagnosed(name, crop):
    file = io.BytesIO()
    FEATURELESS[name].save(file, "PNG")
    assert leafclinic.diagnose(file.getvalue(), crop).status in (Status.NO_PLANT, Status.UNCERTAIN)


def test_boxes_and_labels_on_field_photos(plantdoc):
    figures = report(plantdoc).figures
    assert figures["mAP50"] > 0.675
    assert figures["mAP50-95"] > 0.46
    assert figures["accuracy"] > 0.75
    assert figures["accuracy when diagnosed"] > 0.9


def test_corn_reaches_the_cascade_unasked(engine, real_data):
    outcomes = diagnose_samples(engine, spread(read_split(real_data / "corn-lab", "val"), 40), QUIET)
    assert all(outcome.diagnosis.corn and outcome.health_right for outcome in outcomes)
    assert sum(outcome.right for outcome in outcomes) >= 36


def test_things_are_not_plants(engine, real_data):
    things = [
        sample for sample in read_split(real_data / "out-of-scope", "val") if sample.label == NOT_A_PLANT
    ]
    statuses = [outcome.diagnosis.status for outcome in diagnose_samples(engine, things, QUIET)]
    assert Status.DIAGNOSED not in statuses
    assert statuses.count(Status.NO_PLANT) > 0.8 * len(things)


SPOILED = {
    Reason.BLURRED: lambda image: image.filter(ImageFilter.GaussianBlur(6)),
    Reason.TOO_DARK: lambda image: image.point(lambda level: level // 8),
    Reason.TOO_SMALL: lambda image: image.resize((64, 64)),
    Reason.NO_COLOUR: lambda image: image.convert("L").convert("RGB"),
    Reason.ODD_COLOURS: ImageOps.invert,
}


@pytest.mark.parametrize("reason", SPOILED)
def test_a_spoiled_photo_loses_its_diagnosis(engine, plantdoc, reason):
    sure = spread([outcome.sample for outcome in plantdoc if outcome.diagnosed], 6)
    results = [engine.diagnose(as_photo(SPOILED[reason](sample.photo().image))) for sample in sure]
    assert Status.DIAGNOSED not in [result.status for result in results]
    assert reason in [result.reason for result in results]


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")
def test_a_gpu_agrees_with_the_cpu(plantdoc):
    sure = [outcome for outcome in plantdoc if outcome.diagnosed]
    again = diagnose_samples(Engine.load(device="cuda"), [outcome.sample for outcome in sure], QUIET)
    assert [outcome.diagnosis.label for outcome in again] == [outcome.diagnosis.label for outcome in sure]
