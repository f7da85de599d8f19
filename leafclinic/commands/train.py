"""`leafclinic train`."""

from pathlib import Path
from typing import Annotated

import typer

from leafclinic.commands.engine_options import Data, Device, progress_bars


def train(
    data: Data,
    out: Annotated[Path, typer.Option(help="The folder for checkpoints, curves and weights.")],
    recipe: Annotated[str, typer.Option(help="A TOML file, or the name of a shipped recipe.")] = "shipped",
    device: Device = "auto",
    start_from: Annotated[
        Path | None, typer.Option(help="A weights file with the same labels and networks, to train further.")
    ] = None,
) -> None:
    """Train PMJDM and the corn cascade. Run it again to resume."""
    from engine.training.recipe import read_recipe

    settings = read_recipe(recipe)

    from engine.training.run import TrainingRun
    from engine.weights.model import load_model

    start = load_model(start_from) if start_from else None
    with progress_bars() as progress:
        weights = TrainingRun(settings, data, out, device, progress, start).run()
    typer.echo(f"Weights: {weights}\nCurves: {out / 'curves.html'}")
