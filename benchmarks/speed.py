"""A whole diagnosis beside YOLOv10x and YOLO11s, timed in one run. Start it with `make bench`."""

import cProfile
import io
import json
import pstats
import subprocess
from itertools import cycle
from pathlib import Path

import typer
from PIL import Image

from benchmarks.data import DATA
from benchmarks.serving import show
from benchmarks.timing import median_ms
from engine.datasets.samples import read_split, spread
from engine.evaluation.alterations import enlarged
from engine.photos import read_photo
from engine.pipeline import Engine

PHOTOS = 30
USUAL, CROWD = "416 px photo", "30 corn leaves"
STAGES = {
    "decode": "photos.py:_decode",
    "compiled networks": "runtime.py:forward",
    "fusion": "backbone.py:forward",
    "N-RPN": "proposals.py:forward",
    "texture suppression": "detection.py:_propose",
    "box branch": "detection.py:_refine",
    "crop and condition branches": "model.py:classify",
    "CRF": "crf.py:plant_probabilities",
    "photo quality": "quality.py:find_fault",
    "verdict": "decision.py:decide",
}


def photo_files() -> dict[str, list[bytes]]:
    samples = read_split(DATA / "plantdoc", "test")
    usual, corn = spread(samples, PHOTOS), spread([s for s in samples if s.label.startswith("corn")], PHOTOS)
    crowd, crowd_file = Image.new("RGB", (1248, 1040)), io.BytesIO()
    for place, sample in zip(range(30), cycle(corn)):
        crowd.paste(Image.fromarray(sample.pixels()).resize((200, 200)), (place % 6 * 208, place // 6 * 208))
    crowd.save(crowd_file, "JPEG")
    return {
        USUAL: [sample.path.read_bytes() for sample in usual],
        "416 px corn photo": [sample.path.read_bytes() for sample in corn],
        CROWD: [crowd_file.getvalue()],
        "12 MP JPEG": [enlarged(sample.photo().image) for sample in usual[:5]],
    }


def time_python(engine: Engine, files: list[bytes]) -> float:
    endless = cycle(files)
    return median_ms(lambda: engine.diagnose(read_photo(next(endless))), 3 * PHOTOS)


def time_stages(engine: Engine, files: list[bytes]) -> dict[str, float]:
    with cProfile.Profile() as profile:
        for file in files:
            engine.diagnose(read_photo(file))
    totals: dict[str, float] = {}
    for (path, _, function), (*_, seconds, _callers) in pstats.Stats(profile).stats.items():
        name = f"{Path(path).name}:{function}"
        totals[name] = max(totals.get(name, 0), seconds)  # of functions with one name, the outermost
    return {stage: 1000 * totals.get(name, 0) / len(files) for stage, name in STAGES.items()}


def main(device: str = "cpu") -> None:
    files = photo_files()
    peers = json.loads(subprocess.check_output([".venv-peers/bin/python", "-m", "benchmarks.peers", device]))
    for name, times in peers.items():
        print(f"\n{name}, 640 px, network only")
        for runtime, ms in times.items():
            show(runtime, f"{ms:.1f} ms")

    engine, yardstick = Engine.load(device=device), min(peers["YOLOv10x"].values())
    ours = {name: time_python(engine, contents) for name, contents in files.items()}
    most = 1 / 3 if device == "cpu" else 1 / 2
    targets = {
        USUAL: (f"≤ {most:.2f}", ours[USUAL] <= most * yardstick),
        CROWD: ("≤ 3 times the usual photo", ours[CROWD] <= 3 * ours[USUAL]),
    }
    print("\nPython, from file bytes to Diagnosis")
    for name, ms in ours.items():
        show(name, f"{ms:.1f} ms, {ms / yardstick:.2f} of YOLOv10x", *targets.get(name, ()))
    print(f"\nStages of a {USUAL}, under the profiler")
    for stage, ms in time_stages(engine, files[USUAL]).items():
        show(stage, f"{ms:.1f} ms")


if __name__ == "__main__":
    typer.run(main)
