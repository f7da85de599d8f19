"""`leafclinic retrain`."""

import os
from typing import Annotated

import typer

from leafclinic.commands.engine_options import Device, progress_bars
from leafclinic.commands.home import open_record
from leafclinic.commands.models import describe

_NICENESS = 10  # a tenth of the server's share of a busy core


def retrain(
    activate: Annotated[bool, typer.Option(help="Activate the new model if it is better.")] = True,
    afresh: Annotated[
        bool, typer.Option("--afresh", help="Unlearn the datasets that are no longer in this home.")
    ] = False,
    device: Device = "auto",
) -> None:
    """Teach the active model the datasets and corrections. The server can keep running."""
    from clinic.accounts.roles import LOCAL_USER
    from clinic.models.catalogue import Catalogue
    from clinic.models.job import Job
    from clinic.settings import load_settings

    settings = load_settings()
    job, catalogue = Job(settings, LOCAL_USER), Catalogue(settings, LOCAL_USER)
    with job.running(), progress_bars() as progress:
        bar = progress.add_task("Starting", total=None)

        def report(stage: str, done: int, total: int) -> None:
            progress.update(bar, description=stage, completed=done, total=total)
            job.report(stage, done, total)

        from annotation.corrections import corrected_samples
        from clinic.datasets.library import dataset_samples

        with open_record() as record:
            samples = dataset_samples(record), corrected_samples(record)
        # Not sooner, or a busy server would wait for the record while it starved this process.
        os.nice(_NICENESS)

        from clinic.models.retraining import retrain_active

        result = retrain_active(catalogue, *samples, report, afresh=afresh, activate=activate, device=device)
        job.finish(result.summary)
        progress.remove_task(bar)
    for reason in result.unreadable:
        typer.echo(f"Left out {reason}", err=True)
    typer.echo(f"{describe(catalogue.listing(result.version))}\n{result.summary}")
    if not result.activated:
        typer.echo(f"To use it, run: leafclinic models activate {result.version}")
