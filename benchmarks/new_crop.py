"""Teach the shipped model bean, through the commands: `python -m benchmarks.new_crop`.

It prints the table of docs/models.md, and fails if a target is missed. LEAFCLINIC_DATA names the photo sets.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

import typer

from benchmarks.data import DATA
from engine.labels import crop_of

MOST_SECONDS = 600
LEAST_NAMED = 0.9
MOST_POINTS_LOST = 2


def main(
    split: Annotated[str, typer.Option(help="Of plantdoc. Tune on val; report on test.")] = "test",
    weights: Annotated[Path | None, typer.Option(help="Start from this model instead.")] = None,
) -> None:
    with tempfile.TemporaryDirectory() as home:

        def leafclinic(*arguments: object) -> str:
            command = [sys.executable, "-m", "leafclinic", *map(str, arguments)]
            environment = os.environ | {"LEAFCLINIC_HOME": home}
            return subprocess.run(
                command, env=environment, stdout=subprocess.PIPE, text=True, check=True
            ).stdout

        def map50() -> float:
            report = json.loads(leafclinic("evaluate", DATA / "plantdoc" / split, "--json"))
            return 100 * report["figures"]["mAP50"]

        if weights:
            leafclinic("models", "activate", leafclinic("models", "import", weights).split()[-1])
        before, start = map50(), time.perf_counter()
        leafclinic("datasets", "add", DATA / "out-of-scope" / "val" / "bean")
        print(leafclinic("retrain"))
        seconds, after = time.perf_counter() - start, map50()
        lines = leafclinic("diagnose", DATA / "out-of-scope" / "test" / "bean", "--json").splitlines()

    answers = [json.loads(line) for line in lines]
    named = [answer for answer in answers if crop_of(answer["label"] or "") == "bean"]
    sure = [answer for answer in named if answer["status"] == "crop_only"]
    diagnosed = [answer for answer in answers if answer["status"] == "diagnosed"]
    least = LEAST_NAMED * len(answers)
    checks = [
        ("Import and retrain", f"{seconds:.0f} s", f"< {MOST_SECONDS} s", seconds < MOST_SECONDS),
        ("Best guess is bean", f"{len(named)} of {len(answers)}", f"≥ {least:.0f}", len(named) >= least),
        ("`crop_only` as bean", f"{len(sure)} of {len(answers)}", f"≥ {least:.0f}", len(sure) >= least),
        ("`diagnosed`", f"{len(diagnosed)} of {len(answers)}", "0", not diagnosed),
        (
            f"plantdoc/{split} mAP50",
            f"{before:.1f} to {after:.1f}",
            f"loses ≤ {MOST_POINTS_LOST}",
            before - after <= MOST_POINTS_LOST,
        ),
    ]
    print("| Check | Result | Target | Met |\n|---|---|---|---|")
    for name, result, target, met in checks:
        print(f"| {name} | {result} | {target} | {'yes' if met else 'NO'} |")
    raise typer.Exit(int(not all(met for *_, met in checks)))


if __name__ == "__main__":
    typer.run(main)
