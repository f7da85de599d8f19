"""`leafclinic evaluate` and `leafclinic scorecard`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer
from rich.console import Console

from leafclinic.commands.engine_options import Crop, Data, Device, Weights, progress_bars
from leafclinic.commands.home import load_engine


def evaluate(
    folder: Annotated[Path, typer.Argument(help="Labelled photos: COCO JSON, or a folder per label.")],
    crop: Crop = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with the confusion matrix.")] = False,
    weights: Weights = None,
    device: Device = "auto",
) -> None:
    """Score a model on labelled photos."""
    from engine.datasets.samples import read_folder
    from engine.evaluation import tables
    from engine.evaluation.outcomes import diagnose_samples
    from engine.evaluation.report import report

    samples = read_folder(folder)
    with progress_bars() as progress:
        result = report(diagnose_samples(load_engine(weights, device), samples, progress, crop))
    if as_json:
        typer.echo(json.dumps(asdict(result)))
    else:
        Console().print(tables.figures_table(result), tables.confusion_table(result))


def scorecard(
    data: Data,
    split: Annotated[Literal["val", "test"], typer.Option(help="Tune on val; report on test.")] = "test",
    weights: Weights = None,
    device: Device = "auto",
) -> None:
    """Score a model against the model card's targets."""
    from engine.evaluation import tables
    from engine.evaluation.scorecard import FIELD_SETS, Scorecard

    with progress_bars() as progress:
        card = Scorecard(load_engine(weights, device), data, split, progress)
        checks = card.checks()
    field = [outcome for name in FIELD_SETS for outcome in card.outcomes[name]]
    Console().print(
        tables.checks_table(checks), tables.labels_table(field), tables.risk_table(card.assessed(*FIELD_SETS))
    )
