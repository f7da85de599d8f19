"""`leafclinic datasets`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from engine.errors import InputError
from engine.files import writing_whole
from leafclinic.commands.engine_options import progress_bars
from leafclinic.commands.home import open_record

if TYPE_CHECKING:
    from clinic.datasets.library import Dataset
    from clinic.datasets.sources import OnProgress
    from clinic.record.home import Record

app = typer.Typer(help="Manage the labelled photos that retraining learns from.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="The dataset's name.")]

_EXAMPLES_PER_REASON = 3


@app.command()
def add(
    source: Annotated[str, typer.Argument(help="A zip, a folder, or the http(s) address of a zip.")],
    name: Annotated[str | None, typer.Option(help="By default, the zip's or the folder's.")] = None,
    crop: Annotated[str | None, typer.Option(help="The crop, for names that give none.")] = None,
    label: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=LABEL", help="What a name means: crop-condition, or skip. Repeat it."),
    ] = None,
    boxes_on: Annotated[
        Literal["upright", "stored"] | None,
        typer.Option(help="The view on which boxes were drawn, for photos that EXIF turns."),
    ] = None,
) -> None:
    """Add a set in COCO, YOLO, Pascal VOC or folder-per-label form."""
    from annotation.corrections import corrected_samples
    from clinic.accounts.roles import LOCAL_USER
    from clinic.datasets.importer import Choices, add_dataset
    from clinic.datasets.sources import from_address, from_path
    from engine.datasets.naming.labelling import UnclearNamesError
    from engine.datasets.placement import Frame

    choices = Choices(name, crop, dict(map(_name_and_label, label or [])), boxes_on and Frame(boxes_on))
    with open_record() as record, _progress_bar() as on_progress:
        is_address = "://" in source
        opening = (
            from_address(record, LOCAL_USER, source, on_progress) if is_address else from_path(Path(source))
        )
        try:
            with opening as opened:
                dataset = add_dataset(
                    record, LOCAL_USER, opened, choices, corrected_samples(record), on_progress
                )
        except UnclearNamesError as error:
            remedy = "Give --crop CROP, or --label 'NAME=crop-condition' or 'NAME=skip' for each"
            raise InputError(f"{error}. {remedy}") from None
    _report(record, dataset, _EXAMPLES_PER_REASON)


@app.command("list")
def list_all() -> None:
    """List the datasets, and count the corrections."""
    from annotation.corrections import corrected_samples
    from clinic.datasets.library import CORRECTIONS, discard_unfinished, list_datasets

    with open_record() as record:
        discard_unfinished(record)
        for each in list_datasets(record):
            typer.echo(f"{each.name}\t{each.photos} photos\t{len(each.labels)} labels\t{each.format}")
        typer.echo(f"{CORRECTIONS}\t{len(corrected_samples(record))} photos")


@app.command()
def show(name: Name) -> None:
    """Print a dataset's labels, and everything that was left out of it."""
    from clinic.datasets.library import find_dataset

    with open_record() as record:
        _report(record, find_dataset(record, name), None)


@app.command()
def remove(name: Name) -> None:
    """Delete a dataset. Models that have learnt from it stay as they are."""
    from clinic.accounts.roles import LOCAL_USER
    from clinic.datasets.library import remove_dataset

    with open_record() as record:
        remove_dataset(record, LOCAL_USER, name)
    typer.echo(f"Removed {name}.")


@app.command()
def export(file: Annotated[Path, typer.Argument(dir_okay=False, help="The zip to make.")]) -> None:
    """Write the corrections as a COCO zip, without farms, positions or EXIF."""
    from annotation.coco_export import export_corrections
    from clinic.accounts.roles import LOCAL_USER

    if file.exists():
        raise InputError(f"{file} exists already")
    with open_record() as record:
        pieces = export_corrections(record, LOCAL_USER)
        try:
            with writing_whole(file) as written:
                written.writelines(pieces)
        except OSError as error:
            raise InputError(f"{file} cannot be written: {error.strerror}") from None
    typer.echo(f"Wrote {file}.")


@contextmanager
def _progress_bar() -> Iterator["OnProgress"]:
    with progress_bars(shown=sys.stderr.isatty()) as progress:
        bar = progress.add_task("Opening", total=None)
        try:
            yield lambda doing, done, total: progress.update(
                bar, description=doing, completed=done, total=total
            )
        finally:
            progress.remove_task(bar)


def _name_and_label(typed: str) -> tuple[str, str]:
    name, equals, label = typed.rpartition("=")
    if not equals:
        raise InputError(f"write --label as NAME=LABEL, such as 'Blight=corn-leaf_blight', not {typed!r}")
    return name, label


def _report(record: "Record", dataset: "Dataset", most_examples: int | None) -> None:
    from clinic.datasets.library import by_reason, omissions

    typer.echo(f"{dataset.name} ({dataset.format}). Photos: {dataset.photos}. Boxes: {dataset.boxes}.")
    for label, count in dataset.labels.items():
        names = ", ".join(repr(name) for name in dataset.names[label] if name != label)
        notes = ", ".join(
            filter(None, ["new" if label in dataset.new_labels else "", names and f"from {names}"])
        )
        typer.echo(f"{count:>7}  {label}" + (notes and f" ({notes})"))
    typer.echo(
        f"Duplicates: {dataset.duplicates}. Already held: {dataset.already_held}. "
        f"Near-duplicates, kept: {dataset.near_duplicates}. Skipped: {dataset.skipped}."
    )
    for reason, items in by_reason(omissions(record, dataset)):
        typer.echo(f"{len(items):>7}  {reason}")
        for omission in items[:most_examples]:
            typer.echo(f"{'':>11}{omission.describe()}")
        if most_examples and len(items) > most_examples:
            typer.echo(f"{'':>11}For the rest: leafclinic datasets show {dataset.name}")
