"""Training the two networks of the corn cascade, with a learning rate on plateau and early stopping."""

import copy
from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional as F

from engine.corn.cascade import CornCascade
from engine.corn.preprocessing import prepare
from engine.datasets.samples import Sample
from engine.labels import is_healthy
from engine.pixels import Pixels, cut_out, to_batch
from engine.training.augmentation import change_camera, flip_and_turn, rotate
from engine.training.loop import History, Stage, moving_average, parameter_groups
from engine.training.mixture import Mixture, leaf_or_photo
from engine.training.recipe import CornTraining

_MAX_DEGREES = 10
_SMALLEST_VIEW = 0.7  # of each side: smaller views often miss the only lesion
_LABEL_SMOOTHING = 0.05


class CornStage(Stage):
    def __init__(
        self, cascade: CornCascade, training: CornTraining, mixture: Mixture, validation: Sequence[Sample]
    ) -> None:
        self.cascade, self.training, self.mixture = cascade, training, mixture
        self.epochs, self.batch_size = training.max_epochs, training.batch_size
        self.network, self._side = self._network_and_side()
        self._validation, self._device = validation, next(cascade.parameters()).device
        groups = parameter_groups(self.network, training.learning_rate, training.weight_decay)
        self.optimizer = torch.optim.AdamW(groups)
        self._plateau = torch.optim.lr_scheduler.ReduceLROnPlateau(
            self.optimizer, factor=0.3, patience=training.plateau_patience, threshold=0.02
        )
        self._average = moving_average(self.network, training.average_decay)
        self._best = copy.deepcopy(self.network)

    @abstractmethod
    def _network_and_side(self) -> tuple[nn.Module, int]: ...

    @abstractmethod
    def _class_of(self, sample: Sample) -> int: ...

    def _prior(self, samples: Sequence[Sample]) -> Tensor:
        return torch.zeros(1)

    def losses(self, samples: Sequence[Sample], epoch: int, random: Generator) -> dict[str, Tensor]:
        chosen = [leaf_or_photo(*self.mixture.show(sample, random), random) for sample in samples]
        samples = [sample for sample, _ in chosen]
        images = self._batch([_augment(image, self.training.colour_cast, random) for _, image in chosen])
        with torch.autocast("cpu", enabled=False):  # bfloat16 slows networks as thin as these
            logits = self.network(images)
        logits = logits.float() + self._prior(samples).to(self._device)
        return {"loss": F.cross_entropy(logits, self._classes(samples), label_smoothing=_LABEL_SMOOTHING)}

    def _batch(self, images: Sequence[Pixels]) -> Tensor:
        return to_batch([prepare(image, self.cascade.config, self._side) for image in images]).to(
            self._device
        )

    def _classes(self, samples: Sequence[Sample]) -> Tensor:
        return torch.tensor([self._class_of(sample) for sample in samples], device=self._device)

    def after_step(self) -> None:
        self._average.update_parameters(self.network)

    @torch.no_grad()
    def after_epoch(self, epoch: int) -> dict[str, float]:
        network, samples = self._average.module.eval(), self._validation
        chunks = (samples[i : i + self.batch_size] for i in range(0, len(samples), self.batch_size))
        logits = torch.cat([network(self._batch([sample.pixels() for sample in chunk])) for chunk in chunks])
        truth = self._classes(samples)
        # Between pooling and an even share per source: the big lab set must not decide alone.
        _, source, sizes = np.unique([s.source for s in samples], return_inverse=True, return_counts=True)
        weights = F.normalize(torch.tensor(sizes[source] ** -0.5, device=self._device), p=1, dim=0)
        loss = float((F.cross_entropy(logits, truth, reduction="none") * weights).sum())
        if loss < self._plateau.best:
            self._best.load_state_dict(network.state_dict())
        self._plateau.step(loss)
        return {
            "val loss": loss,
            "val accuracy": float(((logits.argmax(1) == truth) * weights).sum()),
            "learning rate": self.optimizer.param_groups[0]["lr"],
        }

    def finished(self, history: History) -> bool:
        if not history:
            return False
        since_best = len(history) - 1 - int(np.argmin([epoch["val loss"] for epoch in history]))
        good_enough = since_best == 0 and history[-1]["val accuracy"] >= self.training.stop_accuracy
        return super().finished(history) or good_enough or since_best >= self.training.stop_patience

    def resumable(self) -> dict[str, Any]:
        return {"plateau": self._plateau, "average": self._average, "best": self._best}

    def result(self) -> nn.Module:
        return self._best


class GateStage(CornStage):
    name = "corn-gate"

    def _network_and_side(self) -> tuple[nn.Module, int]:
        return self.cascade.gate, self.cascade.config.gate_side

    def _class_of(self, sample: Sample) -> int:
        return 0 if is_healthy(sample.label) else 1


class ClassifierStage(CornStage):
    name = "corn-classifier"

    def _network_and_side(self) -> tuple[nn.Module, int]:
        return self.cascade.classifier, self.cascade.config.classifier_side

    def _class_of(self, sample: Sample) -> int:
        return self.cascade.labels.index(sample.label)

    def _prior(self, samples: Sequence[Sample]) -> Tensor:
        priors = self.mixture.label_priors(self.cascade.labels, self.training.absent_label_margin)
        return torch.stack([priors[sample.source] for sample in samples])


def _augment(image: Pixels, cast: float, random: Generator) -> Pixels:
    """The paper's rotation, shift and flip, with other views and cameras on top."""
    size = random.uniform(_SMALLEST_VIEW, 1.15, 2).clip(max=1)
    corner = (1 - size) * random.random(2)
    view = cut_out(rotate(image, _MAX_DEGREES, random), [*corner, *(corner + size)])
    return change_camera(flip_and_turn(view, np.zeros((0, 4), np.float32), random)[0], cast, random)
