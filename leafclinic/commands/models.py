"""`leafclinic models`. A running server follows what is changed here."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from engine.errors import InputError
from engine.files import write_whole

if TYPE_CHECKING:
    from clinic.models.catalogue import Catalogue, Listing

app = typer.Typer(help="List, activate, import and export models.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="A version from `models list`, or `shipped`.")]


@app.command("list")
def list_models() -> None:
    """List the models with their figures, the active one first."""
    typer.echo("\n\n".join(map(describe, _catalogue().listings())))


@app.command()
def activate(name: Name) -> None:
    """Diagnose with this model from now on."""
    _catalogue().activate(name)
    typer.echo(f"Model {name} is active.")


@app.command()
def rollback() -> None:
    """Go back to the model that was active before."""
    typer.echo(f"Model {_catalogue().roll_back()} is active again.")


@app.command("import")
def import_model(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="From `models export`.")],
) -> None:
    """Check a weights file and add it to the list, without activating it."""
    with file.open("rb") as opened:
        name = _catalogue().add(opened, str(file))
    typer.echo(f"Imported model {name}. To use it, run: leafclinic models activate {name}")


@app.command()
def export(name: Name, file: Annotated[Path, typer.Argument(help="A new file, or a folder.")]) -> None:
    """Write a model to one file, which holds no photo."""
    source = _catalogue().store.path(name)
    file = file / f"leafclinic-{name}.safetensors" if file.is_dir() else file
    if file.exists():
        raise InputError(f"{file} exists already")
    try:
        write_whole(file, source.read_bytes())
    except OSError as error:
        raise InputError(f"{file} cannot be written: {error.strerror}") from None
    typer.echo(f"Wrote {file}.")


@app.command()
def remove(name: Name) -> None:
    """Delete a model that is not active."""
    _catalogue().remove(name)
    typer.echo(f"Removed model {name}.")


@app.command()
def threshold(
    value: Annotated[str | None, typer.Argument(help="Such as 90%, or `auto` for the model's own.")] = None,
) -> None:
    """Show or set the confidence below which a photo is uncertain and goes to review."""
    from clinic.models.catalogue import parse_threshold

    catalogue = _catalogue()
    if value is not None:
        catalogue.set_threshold(parse_threshold(value))
    chosen = catalogue.store.state().threshold
    typer.echo(
        f"The review threshold is {f'{chosen:.0%}' if chosen else 'the one that each model was given'}."
    )


def describe(listing: "Listing") -> str:
    from clinic.models.figures import figure_tables

    title = listing.name + ("  (active)" if listing.active else "")
    title += f"  added {listing.added:%Y-%m-%d %H:%M}" if listing.added else ""
    if not listing.header:
        return f"{title}\n  {listing.problem}"
    version, metadata, card = listing.header
    lines = [
        f"Version {version}: {len(metadata.labels)} labels; assesses {', '.join(metadata.assessed_crops)}",
        f"Its own review threshold: {metadata.calibration.min_confidence:.0%}",
    ]
    if comparison := card.comparison:
        lines += [
            f"Has learnt {card.own_photos} more photos; new labels: {', '.join(card.new_labels) or 'none'}"
        ]
        lines += [f"Retrained from {comparison.parent}: {comparison.outcome}", *comparison.reasons]
    for photos, table in figure_tables(card).items():
        lines += [photos, *(f"  {name:24}{f'{old} -> ' if old else ''}{new}" for name, old, new in table)]
    # An imported file's text must not steer the terminal.
    return "\n  ".join([title, *("".join(filter(str.isprintable, line)) for line in lines)])


def _catalogue() -> "Catalogue":
    from clinic.accounts.roles import LOCAL_USER
    from clinic.models.catalogue import Catalogue
    from clinic.settings import load_settings

    return Catalogue(load_settings(), LOCAL_USER)
