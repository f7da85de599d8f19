"""`leafclinic diagnose` on 1,000 photos, beside the same photos through Python. Linux only."""

import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

from benchmarks.load import python_rate
from benchmarks.serving import show
from benchmarks.speed import USUAL, photo_files
from benchmarks.timing import median_ms
from engine.pipeline import Engine
from tests.faults.processes import megabytes

COMMAND = Path(sys.executable).with_name("leafclinic")
PHOTOS = 1000


def main() -> None:
    photos = photo_files()[USUAL]
    rate = python_rate(Engine.load(), photos, 20)
    times, memory = [], {}
    with tempfile.TemporaryDirectory() as folder:
        for number, photo in zip(range(PHOTOS), cycle(photos)):
            Path(folder, f"{number:04}.jpg").write_bytes(photo)
        started, command = time.perf_counter(), [COMMAND, "diagnose", "--json", folder]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
            for _ in process.stdout:
                times.append(time.perf_counter() - started)
                if len(times) in (100, PHOTOS - 10):
                    memory[len(times)] = megabytes(process.pid)
    assert len(times) == PHOTOS and process.returncode == 0

    print(f"\nleafclinic diagnose, {PHOTOS:,} photos")
    show("Start to first answer", f"{times[0]:.1f} s", "≤ 10 s", times[0] <= 10)
    for name, own in (
        ("after the first", (PHOTOS - 1) / (times[-1] - times[0])),
        ("with the start", PHOTOS / times[-1]),
    ):
        figure = f"{own:.1f}, {own / rate:.0%} of Python's {rate:.1f}"
        show(f"Photos a second, {name}", figure, "≥ 90%", own >= 0.9 * rate)
    early, late = memory.values()
    show("Peak memory", f"{early:.0f} MB after 100, {late:.0f} MB at the end", "flat", late < 1.03 * early)
    ms = median_ms(lambda: subprocess.run([COMMAND, "--help"], check=True, capture_output=True), 5)
    show("--help", f"{ms:.0f} ms", "< 500 ms", ms < 500)


if __name__ == "__main__":
    main()
