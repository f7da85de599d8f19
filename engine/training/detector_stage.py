"""Training PMJDM on boxed photos and on photos that only have a label."""

import math
from collections.abc import Sequence
from itertools import compress
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from engine.datasets.samples import Sample
from engine.evaluation.detection import detection_metrics
from engine.pixels import Pixels, to_batch
from engine.pmjdm.detection import find_leaves
from engine.pmjdm.model import PMJDM
from engine.pmjdm.preprocessing import prepare
from engine.training.augmentation import change_camera, flip_and_turn, zoom
from engine.training.detector_loss import Target, detector_losses
from engine.training.loop import Stage, moving_average, parameter_groups
from engine.training.mixture import Mixture
from engine.training.mosaic import Scene, mosaic
from engine.training.recipe import DetectorTraining

_WARM_UP = 0.05
_FINAL_RATE = 0.01


def cosine_rate(progress: float) -> float:
    """The share of the peak rate: a short warm-up, then a cosine down to a hundredth."""
    if progress < _WARM_UP:
        return max(_FINAL_RATE, progress / _WARM_UP)
    angle = math.pi * min(1, (progress - _WARM_UP) / (1 - _WARM_UP))
    return _FINAL_RATE + (1 - _FINAL_RATE) * (1 + math.cos(angle)) / 2


def score_detector(model: PMJDM, samples: Sequence[Sample]) -> dict[str, float]:
    """PMJDM alone on boxed photos, without the cascade or calibration."""
    found, right = [], 0
    for sample in samples:
        leaves = find_leaves(model, sample.pixels())
        belief = leaves.consensus()
        ranked = leaves.ranked(belief)
        found.append([(leaves.boxes[leaf], model.labels[label], score) for leaf, label, score in ranked])
        right += model.labels[belief.argmax()] == sample.label
    return detection_metrics(samples, found) | {"accuracy": right / len(found)}


class DetectorStage(Stage):
    name = "detector"
    network: PMJDM

    def __init__(
        self, network: PMJDM, training: DetectorTraining, mixture: Mixture, validation: Sequence[Sample]
    ) -> None:
        self.network, self.training, self.mixture = network, training, mixture
        self.epochs, self.batch_size = len(training.epoch_sides), training.batch_size
        self._validation = [sample for sample in validation if sample.box_labels]
        self._device = next(network.parameters()).device
        self._priors = mixture.label_priors(network.labels, training.absent_label_margin)
        self.optimizer = torch.optim.AdamW(self._parameter_groups(), betas=(0.9, 0.99), fused=True)
        steps = max(1, self.epochs * (len(mixture) // self.batch_size))
        self._schedule = torch.optim.lr_scheduler.LambdaLR(
            self.optimizer, lambda step: cosine_rate(step / steps)
        )
        self._average = moving_average(network, training.average_decay)

    def _parameter_groups(self) -> list[dict[str, Any]]:
        network, training, groups = self.network, self.training, []
        for depth, layer in enumerate(reversed(network.backbone.pretrained_layers())):
            layer.requires_grad_(depth < training.tuned_layers)
            for name, parameter in layer.named_parameters():
                parameter.requires_grad &= training.tune_depthwise or "conv_dw" not in name
            rate = training.backbone_rate * training.layer_decay**depth
            groups += parameter_groups(layer, rate, training.weight_decay)
        classifiers = nn.ModuleList(
            [network.condition_branch, network.crop_branch, network.backbone.channel_attention]
        )
        localisers = nn.ModuleList([network.fusion, network.proposal_network, network.box_branch])
        groups += parameter_groups(classifiers, training.classifier_rate, training.weight_decay)
        return groups + parameter_groups(localisers, training.learning_rate, training.weight_decay)

    def losses(self, samples: Sequence[Sample], epoch: int, random: Generator) -> dict[str, Tensor]:
        side = self.training.epoch_sides[epoch]
        views, targets = zip(*(self._example(sample, side, random) for sample in samples), strict=True)
        return detector_losses(
            self.network, to_batch(views).to(self._device), targets, self.training.focal_gamma
        )

    def _example(self, sample: Sample, side: int, random: Generator) -> tuple[Pixels, Target]:
        sample, image = self.mixture.show(sample, random)
        image, boxes, box_labels = self._scene(sample, image, side, random)
        labels = np.array([self.network.labels.index(label) for label in box_labels], np.int64)
        target = Target(
            torch.as_tensor(boxes, device=self._device),
            torch.as_tensor(labels, device=self._device),
            self.network.labels.index(sample.label),
            self._priors[sample.source].to(self._device),
        )
        image = change_camera(image, self.training.colour_cast, random)
        return prepare(image, self.network.config, side), target

    def _scene(self, sample: Sample, image: Pixels, side: int, random: Generator) -> Scene:
        """One photo, or a mosaic. Few photos show two diseases, so mosaics have to teach that."""
        training, draw = self.training, random.random()
        first = self._view(sample, image, side, random)
        if not sample.box_labels or draw >= training.pair_share + training.quartet_share:
            return first
        count = 1 if draw < training.pair_share else 3
        companions = [self.mixture.companion(sample, random) for _ in range(count)]
        others = [self._view(*self.mixture.show(other, random), side, random) for other in companions]
        return mosaic([first, *others], side, random)

    def _view(self, sample: Sample, image: Pixels, side: int, random: Generator) -> Scene:
        image, boxes = flip_and_turn(image, sample.boxes, random)
        if random.random() < 0.7:
            view, moved, seen = zoom(image, boxes, side, self.training.zooms, random)
            if seen.any() or not len(boxes):
                return Scene(view, moved[seen], tuple(compress(sample.box_labels, seen)))
        return Scene(image, boxes, sample.box_labels)

    def after_step(self) -> None:
        self._schedule.step()
        self._average.update_parameters(self.network)

    def after_epoch(self, epoch: int) -> dict[str, float]:
        if not self._validation or (self.epochs - 1 - epoch) % self.training.validate_every:
            return {}
        figures = score_detector(self.result().eval(), self._validation)
        return {f"val {name}": value for name, value in figures.items()}

    def resumable(self) -> dict[str, Any]:
        return {"schedule": self._schedule, "average": self._average}

    def result(self) -> PMJDM:
        assert isinstance(self._average.module, PMJDM)
        return self._average.module
