"""`leafclinic backup` and `leafclinic restore`."""

import signal
import sys
from pathlib import Path
from typing import Annotated

import typer


def backup(
    destination: Annotated[Path, typer.Argument(help="A folder for a dated file, or a new FILE.tar.gz.")],
) -> None:
    """Back up the home folder to one file. The server may keep running."""
    from clinic.settings import load_settings
    from clinic.upkeep.backup import back_up
    from clinic.upkeep.existing import open_existing

    # By default this signal would end the process with the unfinished file still there.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    with open_existing(load_settings()) as record:
        made = back_up(record, destination)
    typer.echo(f"Wrote {made.path} ({made.path.stat().st_size / 1e6:,.1f} MB). Visits: {made.visits:,}.")
    if made.missing_photos:
        typer.echo(
            f"Photos missing from {record.settings.home}, and so from this backup: {made.missing_photos:,}. "
            f"Keep the older backups, and run: leafclinic doctor",
            err=True,
        )
        raise typer.Exit(1)


def restore(file: Annotated[Path, typer.Argument(help="A file that `leafclinic backup` wrote.")]) -> None:
    """Restore a backup. The home folder must be new or empty."""
    from clinic.settings import load_settings
    from clinic.upkeep.restore import restore_backup

    settings = load_settings()
    restored = restore_backup(file, settings)
    when = f"{settings.localise(restored.backed_up_at):%Y-%m-%d %H:%M}"
    typer.echo(f"Restored the backup of {when} into {settings.home}. Visits: {restored.visits:,}.")
