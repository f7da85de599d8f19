"""The one training loop: seeded, resumable after every epoch, with progress and a history."""

import json
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from rich.progress import Progress
from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel

from engine.datasets.samples import Sample
from engine.devices import fast_dtype, fast_precision
from engine.errors import InputError
from engine.files import writing_whole
from engine.training.mixture import Mixture

History = list[dict[str, float]]
_MAX_GRADIENT_NORM = 5.0


class Stage(ABC):
    """One network's training. The loop knows nothing else about it."""

    name: str
    epochs: int
    batch_size: int
    mixture: Mixture
    network: nn.Module
    optimizer: torch.optim.Optimizer

    @abstractmethod
    def losses(self, samples: Sequence[Sample], epoch: int, random: Generator) -> dict[str, Tensor]:
        """`loss` is minimised; the others are only recorded."""

    @abstractmethod
    def after_step(self) -> None:
        """Per-step schedules and averaging."""

    @abstractmethod
    def after_epoch(self, epoch: int) -> dict[str, float]:
        """Validation figures."""

    def finished(self, history: History) -> bool:
        return len(history) >= self.epochs

    @abstractmethod
    def resumable(self) -> dict[str, Any]:
        """Everything with a `state_dict`, besides the network and optimizer, that a resumed run needs."""

    @abstractmethod
    def result(self) -> nn.Module:
        """The network to keep."""


def fit(stage: Stage, folder: Path, seed: int, progress: Progress) -> History:
    """Train `stage.network` in place, from its checkpoint in `folder` if there is one."""
    device = next(stage.network.parameters()).device
    scaler = torch.amp.GradScaler(device.type, enabled=fast_dtype(device) == torch.float16)
    parts = {"network": stage.network, "optimizer": stage.optimizer, "scaler": scaler, **stage.resumable()}
    checkpoint = folder / f"{stage.name}.checkpoint"
    history: History = []
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=device, weights_only=True)
        history = saved["history"]
        for name, part in parts.items():
            part.load_state_dict(saved[name])

    steps = len(stage.mixture) // stage.batch_size
    if not steps:
        raise InputError(
            f"an epoch of the {stage.name} has fewer photos than one batch of {stage.batch_size}"
        )
    bar = progress.add_task(stage.name, total=steps * stage.epochs, completed=steps * len(history))
    while not stage.finished(history):
        epoch, started = len(history), time.monotonic()
        # Seeded per epoch, so that a resumed run equals an unbroken one.
        random = np.random.default_rng([seed, epoch])
        torch.manual_seed(int(random.integers(2**31)))
        samples, totals = stage.mixture.epoch(epoch), defaultdict[str, float](float)
        stage.network.train()
        for step in range(steps):
            with fast_precision(device):
                batch = samples[step * stage.batch_size : (step + 1) * stage.batch_size]
                losses = stage.losses(batch, epoch, random)
            _descend(stage, losses["loss"], scaler)
            for name, value in losses.items():
                totals[name] += value.item() / steps
            progress.advance(bar)
        stage.network.eval()
        history.append({**totals, **stage.after_epoch(epoch), "seconds": time.monotonic() - started})
        figures = ", ".join(f"{name} {value:.3f}" for name, value in history[-1].items())
        progress.console.print(f"{stage.name} epoch {epoch + 1}: {figures}", highlight=False, soft_wrap=True)
        with writing_whole(checkpoint) as file:
            torch.save({"history": history} | {name: part.state_dict() for name, part in parts.items()}, file)
        (folder / f"{stage.name}.json").write_text(json.dumps(history, indent=1))
    progress.update(bar, total=steps * len(history))
    stage.network.load_state_dict(stage.result().state_dict())
    stage.network.eval()
    return history


def _descend(stage: Stage, loss: Tensor, scaler: torch.amp.GradScaler) -> None:
    stage.optimizer.zero_grad()
    scaler.scale(loss).backward()
    scaler.unscale_(stage.optimizer)
    nn.utils.clip_grad_norm_(stage.network.parameters(), _MAX_GRADIENT_NORM, foreach=True)
    scaler.step(stage.optimizer)
    scaler.update()
    stage.after_step()


def moving_average(network: nn.Module, decay: float) -> AveragedModel:
    """An average of the weights whose memory starts short, so that the first steps don't linger in it."""

    @torch.no_grad()
    def blend(averages: Sequence[Tensor], currents: Sequence[Tensor], count: Tensor | int) -> None:
        kept = min(decay, (1 + int(count)) / (10 + int(count)))
        for average, current in zip(averages, currents, strict=True):
            if average.is_floating_point():
                average.lerp_(current, 1 - kept)

    return AveragedModel(network, multi_avg_fn=blend, use_buffers=True)


def parameter_groups(module: nn.Module, rate: float, weight_decay: float) -> list[dict[str, Any]]:
    """Weights decay; biases, norms and scales don't."""
    trained = [parameter for parameter in module.parameters() if parameter.requires_grad]
    return [
        {"params": [p for p in trained if p.ndim > 1], "lr": rate, "weight_decay": weight_decay},
        {"params": [p for p in trained if p.ndim <= 1], "lr": rate, "weight_decay": 0.0},
    ]
