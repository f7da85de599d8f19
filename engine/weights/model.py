"""A model's networks, metadata and memory, and their file. Nothing is unpickled."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import torch
from pydantic import Field
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn
from torch.nn import functional as F

from engine.corn.cascade import CornCascade
from engine.errors import InputError
from engine.files import write_whole
from engine.pmjdm.model import PMJDM
from engine.settings import Settings
from engine.verdict.familiarity import References
from engine.weights.card import Card
from engine.weights.limits import check_limits
from engine.weights.memory import PREFIX, Memory, Use, stack
from engine.weights.metadata import Metadata
from engine.weights.shipped import SHIPPED

__all__ = ["SHIPPED", "Header", "Model", "assemble", "load_model", "read_header", "save_model"]

FORMAT = 1
_HEADER_KEY = "leafclinic"
_SCALE = ":scale"
_LARGE_TENSOR = 30_000
_LONGEST_TEXT = 100_000
_CENTRE = "references.centre"
_RETRAINED = re.compile(r"^(references|memory)\.|\.classify\.")
_FROM_MEMORY = ("references.descriptors", "references.labels")


class Model(nn.Module):
    def __init__(
        self, metadata: Metadata, detector: PMJDM, cascade: CornCascade | None, references: References
    ) -> None:
        super().__init__()
        self.metadata, self.card = metadata, Card()
        self.version = "unsaved"
        self.backbone_version = "unsaved"  # of all that retraining leaves as it is
        self.detector, self.cascade, self.references = detector, cascade, references
        self.memory: Memory | None = None

    def remember(self, memory: Memory, centre: Tensor | None = None) -> None:
        """The photos to replay are also the references, so the file holds them once."""
        positions = {label: position for position, label in enumerate(self.metadata.labels)}
        replay = [imprint for imprint in memory.used_as(Use.REPLAY) if imprint.entry.label in positions]
        labels = torch.tensor([positions[imprint.entry.label] for imprint in replay])
        self.memory = memory
        self.references = References.of(F.normalize(stack(replay, "leaves")), labels, centre)


class Header(NamedTuple):
    version: str
    metadata: Metadata
    card: Card


class _StoredHeader(Settings):
    format: int
    model: str = Field(max_length=_LONGEST_TEXT)
    card: str = Field(default="", max_length=_LONGEST_TEXT)
    checksum: str


def save_model(model: Model, path: Path) -> str:
    """Returns the version."""
    tensors = model.state_dict()
    if model.memory:
        tensors = {name: tensors[name] for name in tensors if name not in _FROM_MEMORY}
        tensors |= model.memory.to_tensors()
    packed, description, card = _pack(tensors), model.metadata.model_dump_json(), model.card.model_dump_json()
    checksum = _checksum(packed, description + card)
    header = _StoredHeader(format=FORMAT, model=description, card=card, checksum=checksum)
    write_whole(path, save(packed, {_HEADER_KEY: json.dumps(header.model_dump())}))
    return checksum[:12]


def read_header(path: Path, name: str | None = None) -> Header:
    """Quick, and so it checks nothing but the header. Errors call the file `name`."""
    with _reading(path, name) as (_, stored):
        return _parse(stored)


def load_model(path: Path, name: str | None = None) -> Model:
    with _reading(path, name) as (file, stored):
        header = _parse(stored)
        packed = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        # A flipped bit would otherwise load without complaint and give wrong answers.
        if stored.checksum != _checksum(packed, stored.model + stored.card):
            raise ValueError("wrong checksum")
        model = assemble(header.metadata, _unpack(packed))
    unchanging = {key: tensor for key, tensor in packed.items() if not _RETRAINED.search(key)}
    settings = header.metadata.model_dump_json(include={"detector", "corn"})
    model.backbone_version = _checksum(unchanging, settings)[:12]
    model.version, model.card = header.version, header.card
    return model


def assemble(metadata: Metadata, tensors: dict[str, Tensor]) -> Model:
    """A model for diagnosis. Its networks take no more memory than the tensors that are given for them."""
    check_limits(metadata)
    remembered = {name: tensor for name, tensor in tensors.items() if name.startswith(PREFIX)}
    has_cascade = any(name.startswith("cascade.") for name in tensors)

    def networks() -> Model:
        cascade = CornCascade(metadata.corn, metadata.corn_labels) if has_cascade else None
        count = 0 if remembered else len(tensors["references.labels"])
        references = References(count, len(tensors[_CENTRE]))
        return Model(metadata, PMJDM(metadata.detector, metadata.labels), cascade, references)

    with torch.device("meta"):
        shapes = {name: tensor.shape for name, tensor in networks().state_dict().items()}
    if remembered:
        tensors = tensors | {name: torch.zeros(shapes[name]) for name in _FROM_MEMORY}
    if any(tensors[name].shape != shape for name, shape in shapes.items()):
        raise ValueError("the tensors do not fit the networks")
    model = networks()
    model.load_state_dict({name: tensors[name] for name in shapes})
    if remembered:
        memory = Memory.from_tensors(remembered)
        if memory.origin and (memory.origin.detector, memory.origin.corn) != (
            metadata.detector,
            metadata.corn,
        ):
            raise ValueError("it was retrained from other networks")
        model.remember(memory, tensors[_CENTRE])
    return model.eval().requires_grad_(False)


@contextmanager
def _reading(path: Path, name: str | None) -> Iterator[tuple[safe_open, _StoredHeader]]:
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[_HEADER_KEY])
            if header["format"] != FORMAT:
                raise InputError(f"it has weights format {header['format']}; this release reads {FORMAT}")
            yield file, _StoredHeader.model_validate(header)
    except OSError:
        raise InputError(f"there is no weights file to read at {name or path}") from None
    except InputError as error:
        raise InputError(f"{name or path} cannot be used: {error}") from None
    except (SafetensorError, ValueError, LookupError, TypeError, AttributeError, RuntimeError):
        raise InputError(f"{name or path} is damaged, or not a weights file of this release") from None


def _parse(stored: _StoredHeader) -> Header:
    card = Card.model_validate_json(stored.card or "{}")
    return Header(stored.checksum[:12], Metadata.model_validate_json(stored.model), card)


def _checksum(packed: dict[str, Tensor], description: str) -> str:
    digest = hashlib.sha256(description.encode())
    for name in sorted(packed):
        digest.update(packed[name].numpy().data)
    return digest.hexdigest()


def _pack(tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    """Large matrices as int8 with one scale per row: a quarter of the size for almost the same answers."""
    packed = {}
    for name, tensor in tensors.items():
        tensor = tensor.detach().cpu().contiguous()
        if tensor.ndim > 1 and tensor.numel() >= _LARGE_TENSOR:
            scale = tensor.abs().amax(list(range(1, tensor.ndim)), keepdim=True).clamp(min=1e-12) / 127
            packed[name + _SCALE], tensor = scale, (tensor / scale).round().to(torch.int8)
        packed[name] = tensor
    return packed


def _unpack(packed: dict[str, Tensor]) -> dict[str, Tensor]:
    if not all(tensor.isfinite().all() for tensor in packed.values() if tensor.is_floating_point()):
        raise ValueError("not numbers")
    # In place, so that a scale of the wrong shape fails instead of broadcasting to any size.
    return {
        name: tensor.float().mul_(packed[name + _SCALE]) if name + _SCALE in packed else tensor
        for name, tensor in packed.items()
        if not name.endswith(_SCALE)
    }
