"""`leafclinic doctor`."""

from collections.abc import Callable
from typing import Annotated

import typer

from engine.errors import InputError
from leafclinic.commands.engine_options import Device


def doctor(
    thorough: Annotated[
        bool, typer.Option("--thorough", help="Read every photo and row, to find damage on the disk.")
    ] = False,
    device: Device = "auto",
) -> None:
    """Check the device, model, record, Label Studio and disk. A fault gives exit status 1."""
    from annotation.health import check_label_studio
    from clinic.settings import load_settings
    from clinic.upkeep import checks
    from clinic.upkeep.existing import open_existing

    settings = load_settings()
    passed = [
        _run("Device", lambda: checks.check_device(device)),
        _run("Weights", lambda: checks.check_weights(settings, device)),
        _run("Advice", lambda: checks.check_advice(settings)),
    ]
    try:
        record = open_existing(settings)
    except InputError as error:
        _show("FAULT", "Record", f"{error}. Photos, datasets, Label Studio and disk were not checked")
        raise typer.Exit(1) from None
    with record:
        passed += [
            _run("Record", lambda: checks.check_record(record, thorough)),
            _run("Photos", lambda: checks.check_photos(record, thorough)),
            _run("Datasets", lambda: checks.check_datasets(record)),
            _run("Label Studio", lambda: check_label_studio(record)),
            _run("Disk", lambda: checks.check_disk(record)),
        ]
    raise typer.Exit(0 if all(passed) else 1)


def _run(name: str, check: Callable[[], str]) -> bool:
    try:
        _show("ok", name, check())
    except Exception as error:  # a broken driver may raise anything, and the other checks still matter
        _show("FAULT", name, str(error) if isinstance(error, InputError) else repr(error))
        return False
    return True


def _show(outcome: str, name: str, text: str) -> None:
    typer.echo(
        f"{typer.style(outcome.ljust(5), fg='green' if outcome == 'ok' else 'red')}  {name:<12}  {text}"
    )
