import json

import numpy as np
import pytest
import torch
from rich.progress import Progress

from engine import devices
from engine.datasets.samples import read_split
from engine.errors import InputError
from engine.evaluation.outcomes import diagnose_samples
from engine.evaluation.report import report
from engine.pipeline import Engine
from engine.pmjdm.config import Parts
from engine.pmjdm.detection import find_leaves
from engine.pmjdm.model import PMJDM
from engine.training.corn_stages import GateStage
from engine.training.detector_loss import Target, detector_losses
from engine.training.detector_stage import DetectorStage, score_detector
from engine.training.mixture import Mixture
from engine.training.recipe import RECIPES, Source, read_recipe
from engine.training.run import TrainingRun
from engine.weights.model import SHIPPED, load_model
from tests import made_up_photos

QUIET = Progress(disable=True)


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    return made_up_photos.write_set(tmp_path_factory.mktemp("data")).parent


@pytest.fixture
def recipe(data):
    """Two epochs of two steps."""
    recipe = read_recipe(str(data / "tiny.toml"))
    short = {"photos_per_epoch": {"drawn": 16}, "epoch_sides": [96, 96], "validate_every": 9}
    return recipe.model_copy(update={"detector_training": recipe.detector_training.model_copy(update=short)})


def test_a_tiny_run_overfits_made_up_photos(tiny_run):
    engine = Engine.load(tiny_run / "run" / "model.safetensors")
    result = report(diagnose_samples(engine, read_split(tiny_run / "drawn", "train"), QUIET))
    assert result.figures["mAP50"] > 0.95
    assert result.figures["accuracy"] == 1
    assert result.statuses["diagnosed"] > 45
    history = json.loads((tiny_run / "run" / "detector.json").read_text())
    assert history[-1]["loss"] < history[0]["loss"] / 2
    assert "val mAP50" in (tiny_run / "run" / "curves.html").read_text()


def test_a_resumed_run_equals_an_unbroken_one(recipe, data, tmp_path, monkeypatch):
    def train(name):
        (tmp_path / name).mkdir(exist_ok=True)
        return TrainingRun(recipe, data, tmp_path / name, "cpu", QUIET).train_detector().state_dict()

    unbroken, losses, epochs = train("unbroken"), DetectorStage.losses, []

    def interrupted(stage, samples, epoch, random):
        epochs.append(epoch)
        if len(epochs) == 4:
            raise KeyboardInterrupt
        return losses(stage, samples, epoch, random)

    monkeypatch.setattr(DetectorStage, "losses", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train("broken")
    resumed = train("broken")
    assert epochs == [0, 0, 1, 1, 1, 1]
    assert all(torch.allclose(resumed[name], tensor, atol=1e-4) for name, tensor in unbroken.items())


def test_a_folder_of_another_recipe_is_not_resumed(recipe, tiny_run):
    with pytest.raises(InputError, match="another recipe"):
        TrainingRun(recipe, tiny_run, tiny_run / "run", "cpu", QUIET).run()


def test_a_second_round_starts_from_the_first_and_learns_from_mosaics(recipe, data, tiny_run, tmp_path):
    start = load_model(tiny_run / "run" / "model.safetensors")
    gentle = {"learning_rate": 1e-5, "pair_share": 0.3, "quartet_share": 0.3, "tune_depthwise": False}
    recipe = recipe.model_copy(
        update={"detector_training": recipe.detector_training.model_copy(update=gentle)}
    )
    trained = TrainingRun(recipe, data, tmp_path, "cpu", QUIET, start).train_detector()
    assert score_detector(trained, read_split(data / "drawn", "val"))["accuracy"] > 0.9
    before, after = (network.backbone.stages[3].blocks[0] for network in (start.detector, trained))
    assert torch.equal(before.conv_dw.weight, after.conv_dw.weight)
    assert not torch.equal(before.norm.weight, after.norm.weight)
    halfway = recipe.detector_training.model_copy(update={"start_share": 0.5})
    recipe = recipe.model_copy(update={"detector_training": halfway})
    averaged = TrainingRun(recipe, data, tmp_path, "cpu", QUIET, start).train_detector()
    middle = (before.norm.weight + after.norm.weight) / 2
    assert torch.allclose(averaged.backbone.stages[3].blocks[0].norm.weight, middle, rtol=0, atol=2e-7)
    with pytest.raises(InputError, match="other labels or networks"):
        TrainingRun(recipe, data, tmp_path, "cpu", QUIET, load_model(SHIPPED))


def losses_and_leaves(config):
    torch.manual_seed(0)
    model = PMJDM(config, list(made_up_photos.COLOURS))
    image = np.asarray(made_up_photos.leaf_photo("corn-healthy", np.random.default_rng(0))[0])
    boxed = Target(torch.tensor([[0.1, 0.2, 0.7, 0.8]]), torch.tensor([1]), 1, torch.zeros(4))
    unboxed = Target(torch.zeros(0, 4), torch.zeros(0, dtype=torch.int64), 2, torch.zeros(4))
    with devices.fast_precision(torch.device("cpu")):
        losses = detector_losses(model, torch.rand(2, 3, 96, 96), [boxed, unboxed], focal_gamma=2)
    losses["loss"].backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    return {name: loss.item() for name, loss in losses.items()}, find_leaves(model.eval(), image), model


def test_eq_16_22_and_25_total_loss(recipe):
    losses, *_ = losses_and_leaves(recipe.detector)
    plant, disease = losses["crop"], losses["label"] + losses["box"]
    plant_weight = (1 - np.tanh((plant - disease) / (plant + disease))) / 2
    tasks = plant_weight * plant + (1 - plant_weight) * disease
    assert losses["loss"] == pytest.approx(6 * tasks + losses["proposal"], rel=1e-4)


@pytest.mark.parametrize("part", Parts.model_fields)
def test_each_part_can_be_switched_off(recipe, part):
    def fingerprint(config):
        losses, leaves, model = losses_and_leaves(config)
        return losses["loss"], leaves.scores.tolist(), leaves.grid.tolist(), list(model.state_dict())

    without = recipe.detector.model_copy(update={"parts": Parts(**{part: False})})
    assert fingerprint(without) != fingerprint(recipe.detector)


def test_half_precision_gives_the_same_losses(recipe, monkeypatch):
    monkeypatch.setattr(devices, "fast_dtype", lambda device: torch.float32)
    exact = losses_and_leaves(recipe.detector)[0]
    monkeypatch.setattr(devices, "fast_dtype", lambda device: torch.bfloat16)
    assert losses_and_leaves(recipe.detector)[0] == pytest.approx(exact, rel=0.15)


def test_the_cascade_slows_on_a_plateau_and_stops_early(recipe, data, tmp_path, monkeypatch):
    def stuck(stage, samples, epoch, random):
        return {"loss": sum(parameter.sum() for parameter in stage.network.parameters()) * 0}

    monkeypatch.setattr(GateStage, "losses", stuck)
    training = {"photos_per_epoch": {"drawn": 8}, "max_epochs": 20, "stop_patience": 3, "weight_decay": 0}
    short = recipe.gate_training.model_copy(update=training | {"stop_accuracy": 2, "pretrained": False})
    recipe = recipe.model_copy(update={"gate_training": short, "classifier_training": short})
    TrainingRun(recipe, data, tmp_path, "cpu", QUIET).train_cascade()
    rates = [epoch["learning rate"] for epoch in json.loads((tmp_path / "corn-gate.json").read_text())]
    assert rates == pytest.approx([1.5e-3, 1.5e-3, 4.5e-4, 4.5e-4])


def test_a_source_is_used_up_before_it_repeats_and_excuses_labels_it_lacks(data):
    samples = read_split(data / "drawn", "train")
    mixture = Mixture(samples, {"drawn": 20}, {"drawn": Source(credit="")}, seed=0)
    assert {sample for epoch in range(3) for sample in mixture.epoch(epoch)} == set(samples)
    assert mixture.label_priors(["corn-healthy", "bean-rust"], margin=2)["drawn"].tolist() == [0, -2]


@pytest.mark.parametrize("name", [path.stem for path in RECIPES.glob("*.toml")])
def test_shipped_recipes_read_and_credit_their_data(name):
    assert all(source.credit for source in read_recipe(name).sources.values())


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("tuned_layers", "tuned_layer", "detector_training.tuned_layer: Extra inputs"),
        ("[corn]", "[corn", "not valid TOML"),
        ("{ drawn = 256 }", "{ painted = 256 }", "names painted"),
        ("input_side = 96", "input_side = 100", "multiple of 32"),
    ],
)
def test_a_bad_recipe_names_its_fault(old, new, message, tmp_path):
    (tmp_path / "bad.toml").write_text(made_up_photos.RECIPE.replace(old, new))
    with pytest.raises(InputError, match=message):
        read_recipe(str(tmp_path / "bad.toml"))
