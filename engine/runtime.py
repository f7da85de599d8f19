"""The fast CPU path: the two backbones run in ONNX Runtime, exported from their one torch definition."""

import contextlib
import io
import logging
import os
import tempfile
import warnings
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read when the library loads

import onnxruntime
import torch
from platformdirs import user_cache_path
from torch import Tensor, nn

from engine.weights.model import Model

# Part of the cached files' names: raise it when a change to the networks or the export outdates them.
_EXPORT_VERSION = 1


class CompiledNetwork(nn.Module):
    """Stands in for a network that takes images of one size."""

    def __init__(self, graph: bytes) -> None:
        super().__init__()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        # Its threads would keep spinning after a run, on the cores that torch needs next.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        self._session = onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])

    def forward(self, images: Tensor) -> list[Tensor]:
        runs = [self._session.run(None, {"images": image[None].contiguous().numpy()}) for image in images]
        return [torch.cat(list(map(torch.from_numpy, parts))) for parts in zip(*runs, strict=True)]


def move_to(model: Model, device: torch.device) -> None:
    """Make a loaded model ready to diagnose. On a CPU it can no longer be trained or saved afterwards."""
    detector, cascade = model.detector, model.cascade
    for network in filter(None, (detector, cascade)):
        network.to(device)
    if device.type == "cpu":
        side, version = detector.config.input_side, model.backbone_version
        detector.add_module("backbone", _compile(detector.backbone, side, version, int8=True))
        if cascade:
            side, classifier = cascade.config.classifier_side, cascade.classifier
            classifier.add_module("backbone", _compile(classifier.backbone, side, version, int8=False))


def _compile(network: nn.Module, side: int, version: str, int8: bool) -> CompiledNetwork:
    name = f"{version}-{type(network).__name__}-{_EXPORT_VERSION}-{onnxruntime.__version__}"
    cached = user_cache_path("leafclinic") / name
    # Without a cache only the start is slower. Its digest comes first: damage would give wrong answers.
    with contextlib.suppress(OSError), cached.open("rb") as file:
        digest, graph = file.read(sha256().digest_size), file.read()
        if digest == sha256(graph).digest():
            return CompiledNetwork(graph)
    graph = _export(network, side, int8)
    with contextlib.suppress(OSError):
        cached.parent.mkdir(parents=True, exist_ok=True)
        cached.write_bytes(sha256(graph).digest() + graph)
    return CompiledNetwork(graph)


def _export(network: nn.Module, side: int, int8: bool) -> bytes:
    from onnxruntime.quantization import quantize_dynamic

    with tempfile.TemporaryDirectory() as folder, _silence():
        path, images = Path(folder) / "network.onnx", torch.zeros(1, 3, side, side)
        torch.onnx.export(network, (images,), path, input_names=["images"], external_data=False)
        if int8:
            # Seven-bit weights: processors without VNNI overflow on eight.
            quantize_dynamic(path, path, op_types_to_quantize=["MatMul"], per_channel=True, reduce_range=True)
        return path.read_bytes()


@contextlib.contextmanager
def _silence() -> Iterator[None]:
    """The exporter narrates on standard output, which belongs to the results."""
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stdout(io.StringIO()):
            yield
    finally:
        logging.disable(logging.NOTSET)
