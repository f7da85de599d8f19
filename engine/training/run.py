"""A whole training run: the three networks, then their memory and calibration, then the weights file."""

import json
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import torch
from rich.progress import Progress

from engine.corn.cascade import CornCascade
from engine.datasets.samples import Sample, count_labels, read_split, spread
from engine.devices import pick_device
from engine.errors import InputError
from engine.labels import CORN, crop_of
from engine.pmjdm.model import PMJDM
from engine.retraining.comparison import measure
from engine.retraining.imprints import examine
from engine.runtime import move_to
from engine.training.calibration import calibrate
from engine.training.corn_stages import ClassifierStage, GateStage
from engine.training.curves import draw_curves
from engine.training.detector_stage import DetectorStage
from engine.training.loop import History, Stage, fit
from engine.training.mixture import Mixture
from engine.training.recipe import Recipe, Training
from engine.verdict.familiarity import References
from engine.weights.card import Card, PhotoSet
from engine.weights.memory import Memory, Use
from engine.weights.metadata import Metadata
from engine.weights.model import Model, load_model, save_model

WEIGHTS_FILE = "model.safetensors"

_LAB_PHOTOS_KEPT = 120  # of the held-out ones, in the weights file: they count for little in calibration


class TrainingRun:
    """Everything goes into `folder`. Running it again with the same recipe resumes."""

    def __init__(
        self,
        recipe: Recipe,
        data: Path,
        folder: Path,
        device: str,
        progress: Progress,
        start: Model | None = None,
    ) -> None:
        """The networks begin with the weights of `start`, if there is one."""
        self.recipe, self.folder, self.progress = recipe, folder, progress
        self.device = pick_device(device)
        self.train = [sample for name in recipe.sources for sample in read_split(data / name, "train")]
        counts = count_labels(self.train)
        if malformed := [label for label in counts if not all(label.partition("-"))]:
            raise InputError(
                f"the label {malformed[0]!r} does not read crop-condition, as tomato-healthy does"
            )
        held_out = (sample for name in recipe.sources for sample in read_split(data / name, "val"))
        self.validation = [sample for sample in held_out if sample.labels <= counts.keys()]
        if not any(recipe.sources[sample.source].field for sample in self.validation):
            raise InputError("there are no field photos in val, and the thresholds are fitted on those")
        self.unknown = read_split(data / recipe.unknown_source, "val") if recipe.unknown_source else []
        credits = {name: source.credit for name, source in recipe.sources.items()}
        self.metadata = Metadata(
            label_counts=counts, credits=credits, detector=recipe.detector, corn=recipe.corn
        )
        if start and _networks(start.metadata) != _networks(self.metadata):
            raise InputError("the weights to start from have other labels or networks than this run")
        self._start = start
        self._histories: dict[str, History] = {}

    def run(self) -> Path:
        self._claim_folder()
        torch.set_flush_denormal(True)  # subnormal gradients slow a CPU several-fold
        try:
            detector, cascade = self.train_detector(), self.train_cascade()
        finally:
            torch.set_flush_denormal(False)
        save_model(self.finish(detector, cascade), self.folder / WEIGHTS_FILE)
        return self.folder / WEIGHTS_FILE

    def finish(self, detector: PMJDM, cascade: CornCascade | None) -> Model:
        """One pass over some photos gives the references, the thresholds and what retraining needs."""
        model = Model(self.metadata, detector, cascade, References(0, 0))
        # Thresholds are fitted on what users get: rounded weights, in the runtime that diagnoses.
        with tempfile.TemporaryDirectory() as scratch:
            save_model(model, Path(scratch) / WEIGHTS_FILE)
            deployed = load_model(Path(scratch) / WEIGHTS_FILE)
        move_to(deployed, self.device)
        cases, imprints = {}, []
        for use, samples in self._photos_by_use().items():
            examined = [examine(deployed, s, use) for s in self.progress.track(samples, description=use)]
            cases[use] = [case for case, _ in examined]
            kept = spread(examined, _LAB_PHOTOS_KEPT) if use == Use.LAB else examined
            imprints += [imprint for _, of_photo in kept for imprint in of_photo]
        model.remember(Memory(imprints))
        deployed.references = model.references
        calibration = calibrate(deployed, cases[Use.FIELD], cases[Use.LAB], cases[Use.UNKNOWN])
        model.metadata = deployed.metadata = self.metadata.model_copy(update={"calibration": calibration})
        sets = {PhotoSet.ORIGINAL: cases[Use.FIELD], PhotoSet.UNKNOWN: cases[Use.UNKNOWN]}
        model.card = Card(figures=measure(deployed, sets))
        return model

    def train_detector(self) -> PMJDM:
        training = self.recipe.detector_training
        torch.manual_seed(self.recipe.seed)
        network = PMJDM(self.recipe.detector, self.metadata.labels, training.pretrained, training.drop_path)
        if self._start:
            network.load_state_dict(self._start.detector.state_dict())
        self._fit(
            DetectorStage(network.to(self.device), training, self._mix(self.train, training), self.validation)
        )
        if self._start:
            start = self._start.detector.state_dict()
            for name, tensor in network.state_dict().items():
                if tensor.is_floating_point():
                    tensor.lerp_(start[name].to(self.device), training.start_share)
        return network

    def train_cascade(self) -> CornCascade | None:
        if not self.metadata.corn_labels:
            return None
        recipe = self.recipe
        train, validation = (
            [sample for sample in samples if {crop_of(label) for label in sample.labels} == {CORN}]
            for samples in (self.train, self.validation)
        )
        if not validation:
            raise InputError("there is corn in train but none in val, and the cascade needs it to stop early")
        torch.manual_seed(recipe.seed)
        cascade = CornCascade(recipe.corn, self.metadata.corn_labels, recipe.classifier_training.pretrained)
        if self._start and self._start.cascade:
            cascade.load_state_dict(self._start.cascade.state_dict())
        cascade.to(self.device)
        for stage, training in (
            (ClassifierStage, recipe.classifier_training),
            (GateStage, recipe.gate_training),
        ):
            self._fit(stage(cascade, training, self._mix(train, training), validation))
        return cascade.eval()

    def _photos_by_use(self) -> dict[Use, list[Sample]]:
        groups, recipe = defaultdict(list), self.recipe
        for sample in self.train:
            groups[sample.source, sample.label].append(sample)
        return {
            Use.REPLAY: [s for group in groups.values() for s in spread(group, recipe.references_per_label)],
            Use.FIELD: [s for s in self.validation if recipe.sources[s.source].field],
            Use.LAB: [s for s in self.validation if not recipe.sources[s.source].field],
            Use.UNKNOWN: self.unknown,
        }

    def _mix(self, samples: Sequence[Sample], training: Training) -> Mixture:
        return Mixture(samples, training.photos_per_epoch, self.recipe.sources, self.recipe.seed)

    def _fit(self, stage: Stage) -> None:
        self._histories[stage.name] = fit(stage, self.folder, self.recipe.seed, self.progress)
        draw_curves(self._histories, self.folder / "curves.html")

    def _claim_folder(self) -> None:
        """Checkpoints of another recipe or other labels must not be resumed."""
        record = self.folder / "recipe.json"
        start = self._start.version if self._start else None
        text = json.dumps(
            {"recipe": self.recipe.model_dump(), "labels": self.metadata.label_counts, "start": start}
        )
        if record.exists() and record.read_text("utf-8") != text:
            raise InputError(
                f"{self.folder} holds a run of another recipe or other data; choose another folder"
            )
        self.folder.mkdir(parents=True, exist_ok=True)
        record.write_text(text, "utf-8")


def _networks(metadata: Metadata) -> tuple[object, ...]:
    """The classifier pools its map, so its weights fit any input size."""
    return metadata.labels, metadata.detector, metadata.corn.model_dump(exclude={"classifier_side"})
