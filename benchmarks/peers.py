"""Times YOLO networks at 640 px on each runtime of the device, and prints milliseconds as JSON.

Runs in the peers' own environment. The networks are built from their YAML: timing needs no weights.
Only the network is timed, without decoding or drawing, which favours the peers.
"""

import contextlib
import json
import os
import sys
import tempfile
from functools import partial
from pathlib import Path

# Each of these libraries otherwise contacts its maker.
os.environ.update(CI="true", YOLO_OFFLINE="true", ORT_DISABLE_TELEMETRY="1")

import onnxruntime
import openvino
import torch

from benchmarks.timing import median_ms

PEERS = {"YOLOv10x": "yolov10x.yaml", "YOLO11s": "yolo11s.yaml"}
RUNS = 9


def build(definition: str, images: torch.Tensor) -> torch.nn.Module:
    from ultralytics import YOLO

    network = YOLO(definition).model.eval()
    # Untrained activations dwindle to subnormal numbers, which are slow. Fitted norms keep them in range.
    for layer in network.modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.train().momentum = 1.0
    network(images)
    network = network.eval().fuse()
    network.model[-1].export, network.model[-1].format = True, "onnx"
    return network


def time_on_cuda(network: torch.nn.Module, images: torch.Tensor) -> dict[str, float]:
    network, images = network.cuda().half(), images.cuda().half()
    return {"torch fp16": median_ms(lambda: network(images).cpu(), 10 * RUNS, warm_up=10)}


def time_on_cpu(network: torch.nn.Module, images: torch.Tensor, folder: Path) -> dict[str, float]:
    path = folder / "peer.onnx"
    torch.onnx.export(network, (images,), path, input_names=["images"], dynamo=False)

    times = {"torch": median_ms(lambda: network(images), RUNS)}
    session = onnxruntime.InferenceSession(path, providers=["CPUExecutionProvider"])
    times["ONNX Runtime"] = median_ms(lambda: session.run(None, {"images": images.numpy()}), RUNS)
    compiled = openvino.Core().compile_model(path, "CPU")  # picks bfloat16 where the processor has it
    precision = compiled.get_property("INFERENCE_PRECISION_HINT").get_type_name()
    times[f"OpenVINO {precision}"] = median_ms(lambda: compiled(images.numpy()), RUNS)
    return times


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, torch.no_grad(), contextlib.redirect_stdout(sys.stderr):
        os.environ["YOLO_CONFIG_DIR"] = scratch
        images = torch.rand(1, 3, 640, 640)
        measure = time_on_cuda if sys.argv[1] == "cuda" else partial(time_on_cpu, folder=Path(scratch))
        results = {name: measure(build(definition, images), images) for name, definition in PEERS.items()}
    print(json.dumps(results))
