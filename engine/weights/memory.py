"""What a model keeps of its photos, so that it can be retrained without them.

They are pooled features, from which no photo can be rebuilt. `engine.retraining.imprints` makes them.
"""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import torch
from torch import Tensor

from engine.diagnosis import Reason
from engine.settings import Settings
from engine.weights.metadata import Metadata

PREFIX = "memory."

_INDEX, _FEATURES, _PRESENT, _HEADS = (PREFIX + name for name in ("index", "features.", "present.", "heads."))
_MOST_INDEX_BYTES, _MOST_TABLES = 16_000_000, 12


class Use(StrEnum):
    REPLAY = "replay"  # learnt from; all the others are held out
    FIELD = "field"
    LAB = "lab"
    UNKNOWN = "unknown"


class Entry(NamedTuple):
    key: str  # the start of the photo file's SHA-256
    source: str
    label: str
    other_labels: tuple[str, ...]
    use: Use
    own: bool  # added by retraining
    fault: Reason | None
    aside: bool = False  # of leaves in a photo that is chiefly of another label


class Imprint(NamedTuple):
    entry: Entry
    features: dict[str, Tensor]


class _Index(Settings):
    entries: list[Entry]
    origin: Metadata | None


@dataclass(frozen=True)
class Memory:
    imprints: list[Imprint]
    # A retrained model also keeps what it was before its first retraining.
    origin: Metadata | None = None
    origin_heads: dict[str, Tensor] = field(default_factory=dict)

    def used_as(self, use: Use) -> list[Imprint]:
        return [imprint for imprint in self.imprints if imprint.entry.use == use]

    def to_tensors(self) -> dict[str, Tensor]:
        """One table for each kind of feature, with a mask of the photos that have it."""
        index = _Index(entries=[imprint.entry for imprint in self.imprints], origin=self.origin)
        tensors = {_INDEX: torch.frombuffer(bytearray(index.model_dump_json(), "utf-8"), dtype=torch.uint8)}
        for name in {name for imprint in self.imprints for name in imprint.features}:
            tensors[_PRESENT + name] = torch.tensor([name in each.features for each in self.imprints])
            tensors[_FEATURES + name] = stack(self.imprints, name)
        return tensors | {_HEADS + name: tensor for name, tensor in self.origin_heads.items()}

    @classmethod
    def from_tensors(cls, tensors: dict[str, Tensor]) -> "Memory":
        # Each photo and each row becomes an object, far larger than its bytes in the file.
        if tensors[_INDEX].nbytes > _MOST_INDEX_BYTES or len(_under(_FEATURES, tensors)) > _MOST_TABLES:
            raise ValueError("too large")
        index = _Index.model_validate_json(tensors[_INDEX].numpy().tobytes())
        imprints = [Imprint(entry, {}) for entry in index.entries]
        for name, table in _under(_FEATURES, tensors).items():
            present = tensors[_PRESENT + name]
            if present.shape != (len(imprints),) or len(table) != present.sum():
                raise ValueError(f"the table of {name} does not fit the list of photos")
            for position, row in zip(present.nonzero()[:, 0].tolist(), table, strict=True):
                imprints[position].features[name] = row
        return cls(imprints, index.origin, _under(_HEADS, tensors))


def stack(imprints: list[Imprint], name: str) -> Tensor:
    """One feature of the photos that have it."""
    return torch.stack([imprint.features[name] for imprint in imprints if name in imprint.features])


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    return {name.removeprefix(prefix): tensor for name, tensor in tensors.items() if name.startswith(prefix)}
