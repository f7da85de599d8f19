"""A model's networks and metadata, and their file. Nothing is unpickled."""

import hashlib
import json
from importlib.resources import files
from pathlib import Path

import torch
from pydantic import ValidationError
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from engine.corn.cascade import CornCascade
from engine.errors import InputError
from engine.pmjdm.model import PMJDM
from engine.verdict.familiarity import References
from engine.weights.metadata import Metadata

SHIPPED = Path(str(files("engine.weights") / "shipped.safetensors"))

FORMAT = 1
_HEADER_KEY = "leafclinic"
_SCALE = ":scale"
_LARGE_TENSOR = 30_000


class Model(nn.Module):
    def __init__(
        self, metadata: Metadata, detector: PMJDM, cascade: CornCascade | None, references: References
    ) -> None:
        super().__init__()
        self.metadata, self.version, self.backbone_version = metadata, "unsaved", "unsaved"
        self.detector, self.cascade, self.references = detector, cascade, references


def save_model(model: Model, path: Path) -> None:
    packed, description = _pack(model.state_dict()), model.metadata.model_dump_json()
    header = {"format": FORMAT, "model": description, "checksum": _checksum(packed, description)}
    unfinished = path.with_suffix(".partial")
    unfinished.write_bytes(save(packed, {_HEADER_KEY: json.dumps(header)}))
    unfinished.replace(path)


def load_model(path: Path) -> Model:
    damaged = InputError(f"{path} is damaged, or not a weights file of this release")
    try:
        with safe_open(path, "pt") as file:
            header = json.loads((file.metadata() or {})[_HEADER_KEY])
            packed = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["format"] != FORMAT:
            raise InputError(f"{path} has weights format {header['format']}; this release reads {FORMAT}")
        # A flipped bit would otherwise load without complaint and give wrong answers.
        if header["checksum"] != _checksum(packed, header["model"]):
            raise damaged
        metadata, tensors = Metadata.model_validate_json(header["model"]), _unpack(packed)
        cascade = CornCascade(metadata.corn, metadata.corn_labels) if metadata.corn_labels else None
        references = References(*tensors["references.descriptors"].shape)
        model = Model(metadata, PMJDM(metadata.detector, metadata.labels), cascade, references)
        model.load_state_dict(tensors)
    except OSError:
        raise InputError(f"there is no weights file to read at {path}") from None
    except (SafetensorError, json.JSONDecodeError, KeyError, ValidationError, RuntimeError):
        raise damaged from None
    model.version = header["checksum"][:12]
    backbones = {name: tensor for name, tensor in packed.items() if ".backbone." in name}
    settings = metadata.model_dump_json(include={"detector", "corn"})
    model.backbone_version = _checksum(backbones, settings)[:12]
    return model.eval().requires_grad_(False)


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
    return {
        name: tensor * packed[name + _SCALE] if name + _SCALE in packed else tensor
        for name, tensor in packed.items()
        if not name.endswith(_SCALE)
    }
