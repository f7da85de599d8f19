"""A backup of the home folder, made while a server may be changing it."""

import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from fnmatch import fnmatchcase
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from clinic.errors import BusyError, StorageError
from clinic.record.database import DATABASE_FILE, Transaction
from clinic.record.home import Record
from clinic.record.photo_store import PhotoStore, Size
from clinic.upkeep.archive import SUFFIX, ArchiveWriter, writing
from engine.errors import InputError

# Patterns of paths in the home folder. Whatever else lies there is backed up.
_TAKEN_APART = ("record.*", "photos")
_NOT_WORTH_KEEPING = (
    *(".*", "models/.*", "datasets/.*", "*.partial", "incoming", "temporary"),  # unfinished work
    *("*.lock", "*.log", "*.sqlite3-*", "label-studio/environment", f"leafclinic-*{SUFFIX}"),
    "lost+found",  # comes with a disk of the clinic's own, and only root can read it
)

_PHOTOS_PER_ROUND = 5000
_PHOTOS_WHILE_OTHERS_WAIT = 5


class Backup(NamedTuple):
    path: Path
    visits: int
    missing_photos: int


def back_up(record: Record, destination: Path) -> Backup:
    """Into a folder under a dated name, or to a new file. That name appears only when all is written."""
    home = record.settings.home
    try:
        path = _choose_path(record, destination)
        with writing(path) as archive, _workspace(home) as workspace:
            visits, missing_photos = _add_record_and_photos(record, archive, workspace)
            _add_the_rest(home, archive, workspace)
    except OSError as error:
        at_home = error.filename and Path(error.filename).is_relative_to(home)
        place = error.filename if at_home else destination
        raise StorageError(f"no backup was made: {place}: {error.strerror or error}") from None
    return Backup(path, visits, missing_photos)


def _choose_path(record: Record, destination: Path) -> Path:
    if destination.is_dir():
        destination /= f"leafclinic-{datetime.now(record.settings.time_zone):%Y-%m-%d-%H%M%S}{SUFFIX}"
    if not destination.name.lower().endswith(SUFFIX):
        raise InputError(f"{destination} is neither a folder that exists nor a name that ends in {SUFFIX}")
    if destination.exists():
        raise InputError(f"{destination} exists already, and a backup replaces nothing")
    if destination.resolve().is_relative_to(record.settings.home.resolve()):
        raise InputError(f"a backup inside {record.settings.home} would be lost with it; put it elsewhere")
    return destination


@contextmanager
def _workspace(home: Path) -> Iterator[Path]:
    """On the home's own disk, since officers wait for what is copied here and a backup drive is slow."""
    folder = home / ".backup"
    try:
        only_backup = FileLock(home / "backup.lock").acquire(blocking=False)
    except Timeout:
        raise BusyError(f"another backup of {home} is running") from None
    with only_backup:
        shutil.rmtree(folder, ignore_errors=True)  # left by a backup that was killed
        folder.mkdir(mode=0o700)
        try:
            yield folder
        finally:
            shutil.rmtree(folder)


def _add_record_and_photos(record: Record, archive: ArchiveWriter, workspace: Path) -> tuple[int, int]:
    """Returns the number of visits, and of photos that the record names but the home folder has lost.

    The photos go first, in rounds that hold up nobody, until only the latest few are left. Those and the
    record are set aside in one transaction, during which no visit can be added or deleted.
    """
    last_id, absent = 0, set[str]()
    set_aside = PhotoStore(workspace / record.photos.folder.name)

    def add_photos(store: PhotoStore, photos: dict[int, str]) -> None:
        for sha256 in photos.values():
            found = {size: archive.add(store.folder.parent, store.path(sha256, size)) for size in Size}
            (absent.discard if found[Size.ORIGINAL] else absent.add)(sha256)

    while True:
        with record.database.write() as transaction:
            photos = _photos_after(transaction, last_id)
            if len(photos) <= _PHOTOS_WHILE_OTHERS_WAIT:
                _copy_photos(record.photos, photos, set_aside)
                _copy_record(transaction, workspace / DATABASE_FILE)
                break
        add_photos(record.photos, photos)
        last_id = max(photos)
    record.database.close()  # which detaches the copy
    add_photos(set_aside, photos)

    with Record(record.settings.model_copy(update={"home": workspace})) as copy, copy.database.read() as view:
        visits = view.value("SELECT count(*) FROM visits")
        # The others that were absent belong to visits that were deleted meanwhile.
        lost = view.value(
            "SELECT count(DISTINCT sha256) FROM photos WHERE sha256 IN (SELECT unnest(?::VARCHAR[]))",
            [list(absent)],
        )
    # With its log of recent rows, should a full disk have kept them out of the file.
    for path in sorted(workspace.glob(f"{DATABASE_FILE}*")):
        archive.add(workspace, path)
    return visits, lost


def _photos_after(transaction: Transaction, last_id: int) -> dict[int, str]:
    """The next photos by the id of their first row. Ids only grow, so none is passed over."""
    rows = transaction.rows(
        "SELECT min(id) AS first, sha256 FROM photos GROUP BY sha256 HAVING first > ? ORDER BY first LIMIT ?",
        [last_id, _PHOTOS_PER_ROUND],
    )
    return {row["first"]: row["sha256"] for row in rows}


def _copy_photos(source: PhotoStore, photos: dict[int, str], target: PhotoStore) -> None:
    for sha256 in photos.values():
        for size in Size:
            with suppress(FileNotFoundError):
                target.put(sha256, {size: source.path(sha256, size).read_bytes()})


def _copy_record(transaction: Transaction, path: Path) -> None:
    # ATTACH takes no parameters.
    transaction.execute("ATTACH '{}' AS backup".format(str(path).replace("'", "''")))
    transaction.execute(f"COPY FROM DATABASE {transaction.value('SELECT current_database()')} TO backup")


def _add_the_rest(home: Path, archive: ArchiveWriter, workspace: Path) -> None:
    before = _models_and_datasets(home)
    for path in _files_to_keep(home, home):
        if path.suffix == ".sqlite3":
            archive.add(workspace, _copy_sqlite(path, workspace / path.relative_to(home)))
        else:
            archive.add(home, path)
    # Or the backup could hold half a dataset, or name an active model that it lacks.
    if _models_and_datasets(home) != before:
        raise BusyError("no backup was made: a model or dataset was added or removed meanwhile; run it again")


def _models_and_datasets(home: Path) -> set[Path]:
    return {*home.glob("models/[!.]*"), *home.glob("datasets/[!.]*")}


def _files_to_keep(home: Path, folder: Path) -> Iterator[Path]:
    for path in sorted(folder.iterdir()):
        name = path.relative_to(home).as_posix()
        if any(fnmatchcase(name, pattern) for pattern in (*_TAKEN_APART, *_NOT_WORTH_KEEPING)):
            continue
        if path.is_dir():
            yield from _files_to_keep(home, path)
        elif path.is_file():
            yield path


def _copy_sqlite(source: Path, target: Path) -> Path:
    """Label Studio may be writing to its database."""
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        with closing(sqlite3.connect(source)) as live, closing(sqlite3.connect(target)) as copy:
            live.backup(copy)
    except sqlite3.Error as error:
        raise StorageError(f"no backup was made: {source}: {error}") from None
    return target
