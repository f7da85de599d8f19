"""How much a photo resembles the training photos, by distance in feature space."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from engine.pixels import Floats

_NEIGHBOURS = 3


class References(nn.Module):
    """Descriptors of training photos. They hold pooled features, from which no photo can be rebuilt."""

    descriptors: Tensor  # N x C, centred and of unit length
    labels: Tensor  # N
    centre: Tensor  # C

    def __init__(self, count: int, channels: int) -> None:
        super().__init__()
        self.register_buffer("descriptors", torch.zeros(count, channels))
        self.register_buffer("labels", torch.zeros(count, dtype=torch.int64))
        self.register_buffer("centre", torch.zeros(channels))

    @classmethod
    def of(cls, descriptors: Tensor, labels: Tensor, centre: Tensor | None = None) -> "References":
        """Retraining keeps the centre, so that similarities mean what they did."""
        references = cls(*descriptors.shape)
        references.centre, references.labels = descriptors.mean(0) if centre is None else centre, labels
        references.descriptors = F.normalize(descriptors - references.centre, dim=1)
        return references

    def similarities(self, descriptor: Floats) -> Floats:
        """The cosine similarity to each reference."""
        return (self.descriptors @ F.normalize(torch.from_numpy(descriptor) - self.centre, dim=0)).numpy()

    def familiarity(self, descriptor: Floats, label: int) -> float:
        """The mean similarity to the nearest references with this label."""
        similar = self.similarities(descriptor)[self.labels.numpy() == label]
        similar.sort()
        return float(similar[-_NEIGHBOURS:].mean()) if len(similar) else 0.0
