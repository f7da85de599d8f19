"""`leafclinic report`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from engine.errors import InputError
from engine.files import writing_whole
from leafclinic.commands.home import open_record


def report(
    out: Annotated[Path, typer.Option(help="FILE.html for the whole report, or FILE.csv for its visits.")],
    start: Annotated[str | None, typer.Option("--from", help="YYYY-MM-DD. By default 26 weeks back.")] = None,
    end: Annotated[str | None, typer.Option("--to", help="YYYY-MM-DD. By default today.")] = None,
    crop: Annotated[str | None, typer.Option(help="Only visits to this crop.")] = None,
    disease: Annotated[str | None, typer.Option(help="A label, such as tomato-late_blight.")] = None,
    district: Annotated[str | None, typer.Option(help="Only visits in this district.")] = None,
    confirmed_only: Annotated[
        bool, typer.Option("--confirmed-only", help="Leave out model-only visits.")
    ] = False,
    by: Annotated[Literal["week", "month"], typer.Option(help="The step of the trends.")] = "week",
    personal: Annotated[
        bool, typer.Option("--personal", help="Add farms, contacts, notes and exact positions to a CSV.")
    ] = False,
) -> None:
    """Write the report as one HTML file, or its visits as CSV."""
    from clinic.accounts.roles import LOCAL_USER
    from clinic.record.home import read_advice
    from reports.desk import Format, ReportDesk

    kind = {".html": Format.HTML, ".htm": Format.HTML, ".csv": Format.CSV}.get(out.suffix.lower())
    if kind is None:
        raise InputError(f"--out: {out.name} must end in .html or .csv")
    if personal and kind is Format.HTML:
        raise InputError("--personal is for a CSV; the HTML report never holds personal data")
    with open_record() as record:
        desk = ReportDesk(record, read_advice(record.settings))
        typed = {"start": start, "end": end, "crop": crop, "disease": disease, "district": district}
        filters = desk.filters(LOCAL_USER, **typed, confirmed_only=confirmed_only, step=by)
        try:
            with writing_whole(out) as file:
                desk.export(LOCAL_USER, filters, kind, file, personal)
        except OSError as error:
            raise InputError(f"{out} cannot be written: {error.strerror}") from None
        typer.echo(f"Wrote {out}: {filters}")
        if not desk.has_visits(LOCAL_USER):
            typer.echo(f"There are no visits in {record.settings.home} yet.", err=True)
