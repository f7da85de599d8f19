"""`leafclinic diagnose`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from leafclinic.commands.engine_options import Crop, Device, Weights, progress_bars
from leafclinic.commands.home import load_engine

if TYPE_CHECKING:
    from engine.diagnosis import Diagnosis


def diagnose(
    paths: Annotated[list[Path], typer.Argument(help="Photos, or folders of photos.")],
    crop: Crop = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one line of JSON per photo.")] = False,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, help="List boxes from this score up. Default: 0.5.")
    ] = None,
    weights: Weights = None,
    device: Device = "auto",
) -> None:
    """Diagnose photos. Nothing is recorded."""
    from engine.diagnosis import DEFAULT_MIN_SCORE
    from engine.errors import InputError
    from engine.photos import PhotoError, find_photos, read_photo

    files = [file for path in paths for file in (find_photos(path) if path.is_dir() else [path])]
    if not files:
        raise InputError(f"there are no photos in {', '.join(map(str, paths))}")

    engine, failed = load_engine(weights, device), False
    min_score = DEFAULT_MIN_SCORE if min_score is None else min_score
    # On a terminal the results themselves show the progress.
    with progress_bars(shown=len(files) > 1 and not sys.stdout.isatty()) as progress:
        for file in progress.track(files, description="photos"):
            try:
                result = engine.diagnose(read_photo(file), crop, min_score)
                line = json.dumps(result.model_dump(mode="json")) if as_json else _in_words(result)
            except PhotoError as error:
                failed = True
                line = (
                    json.dumps({"photo": str(file), "error": str(error)}) if as_json else f"{file}: {error}"
                )
            typer.echo(line.encode(errors="backslashreplace"))
    raise typer.Exit(int(failed))


def _in_words(result: "Diagnosis") -> str:
    from engine.diagnosis import Status
    from engine.labels import crop_name, crop_of, display_name

    def named(label: str, probability: float) -> str:
        return f"{display_name(label)} ({probability:.0%})"

    lines = [f"{result.photo}: {result.status}"]
    if result.label and result.status == Status.DIAGNOSED:
        lines.append(named(result.label, result.confidence))
    elif result.label and result.status == Status.CROP_ONLY:
        lines.append(crop_name(crop_of(result.label)))
    if result.reason:
        lines.append(result.reason.explanation)
    if result.status == Status.UNCERTAIN:
        lines.append("Candidates: " + ", ".join(named(c.label, c.probability) for c in result.candidates[:3]))
    lines += [f"Also seen: {named(other.label, other.probability)}" for other in result.other_diseases]
    if result.corn:
        disease = named(result.corn.diseases[0].label, result.corn.diseases[0].probability)
        lines.append(f"Corn cascade: stage 1 diseased ({result.corn.diseased:.0%}); stage 2 {disease}")
    return "\n  ".join(lines)
