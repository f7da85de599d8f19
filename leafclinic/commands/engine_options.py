"""What the commands that run a model have in common."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

Crop = Annotated[str | None, typer.Option(help="The crop in the photos. It narrows the labels.")]
Weights = Annotated[Path | None, typer.Option(help="A weights file to use instead of the active model.")]
Device = Annotated[str, typer.Option(help="auto, cpu or cuda.")]
Data = Annotated[Path, typer.Option(envvar="LEAFCLINIC_DATA", help="The folder that holds the photo sets.")]


def progress_bars(shown: bool = True) -> Progress:
    """On standard error, leaving standard output to the results."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=Console(stderr=True), disable=not shown, redirect_stdout=False)
