"""A backup into an empty home folder: all of it, or nothing."""

import shutil
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from clinic.errors import StorageError
from clinic.record.database import DATABASE_FILE
from clinic.record.home import Record
from clinic.settings import Settings
from clinic.upkeep.archive import unpack
from clinic.upkeep.photo_check import spare_files
from engine.errors import InputError

_STAGE = ".restoring"
# A restore that was killed leaves its stage, and a disk of the clinic's own comes with the other.
_AS_GOOD_AS_EMPTY = {_STAGE, "lost+found"}


class Restored(NamedTuple):
    backed_up_at: datetime
    visits: int


def restore_backup(backup: Path, settings: Settings) -> Restored:
    home = settings.home
    # Inside the home, which may be a mount point: nothing beside it could be renamed into it.
    stage = home / _STAGE
    if not backup.is_file():
        raise InputError(f"there is no file at {backup}")
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        _require_empty(home)
        shutil.rmtree(stage, ignore_errors=True)
        stage.mkdir(mode=0o700)
        try:
            manifest = unpack(backup, stage)
            if not (stage / DATABASE_FILE).is_file():
                raise InputError(f"{backup} is damaged: it holds no record")
            visits = _make_ready(settings.model_copy(update={"home": stage}))
            _require_empty(home)  # a server may have started meanwhile
            for path in sorted(stage.iterdir(), key=lambda path: path.name == DATABASE_FILE):
                path.rename(home / path.name)
        finally:
            shutil.rmtree(stage)
    except OSError as error:
        raise StorageError(f"nothing was restored: {error.filename or home}: {error.strerror}") from None
    return Restored(manifest.started_at, visits)


def _require_empty(home: Path) -> None:
    if names := {path.name for path in home.iterdir()} - _AS_GOOD_AS_EMPTY:
        raise InputError(
            f"{home} is not empty (it holds {min(names)}), and a restore replaces nothing; "
            f"move that folder aside, or set LEAFCLINIC_HOME to a new one"
        )


def _make_ready(settings: Settings) -> int:
    """Opening the record refuses a newer one and migrates an older one. Returns the number of visits."""
    with Record(settings) as record:
        # Of visits that were deleted while the backup ran.
        for path in spare_files(record):
            path.unlink()
        with record.database.read() as transaction:
            return transaction.value("SELECT count(*) FROM visits")
