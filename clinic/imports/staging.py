"""Photos that a browser has sent for an import, one by one, waiting for the rest."""

import re
import time
from contextlib import suppress
from pathlib import Path

from clinic.accounts.roles import User
from clinic.errors import StorageError
from clinic.record.home import Record
from clinic.record.photo_store import content_hash
from clinic.visits.uploads import Upload
from engine.errors import InputError
from engine.files import write_whole

MAX_STAGED_PHOTOS = 1000
_KEEP_SECONDS = 24 * 3600


class Staging:
    def __init__(self, record: Record, user: User) -> None:
        self._folder = _root(record) / content_hash(user.name.encode())

    def put(self, upload: Upload) -> str:
        """Returns the key to get the photo by."""
        content = upload.read()
        key = content_hash(content)
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if len(list(self._folder.iterdir())) >= 2 * MAX_STAGED_PHOTOS:
                raise InputError("too many photos of unfinished imports are waiting; try again tomorrow")
            write_whole(self._folder / key, content)
        except OSError as error:
            raise StorageError(f"the photo cannot be stored: {error.strerror}") from error
        return key

    def get(self, name: str, key: str) -> Upload:
        return Upload.from_path(name, self._path(key))

    def discard(self, key: str) -> None:
        self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        if not re.fullmatch("[0-9a-f]{64}", key):
            raise InputError(f"{key!r} is not the key of a photo that was sent")
        return self._folder / key


def discard_abandoned(record: Record) -> None:
    for path in _root(record).glob("*/*"):
        with suppress(FileNotFoundError):
            if path.stat().st_mtime < time.time() - _KEEP_SECONDS:
                path.unlink()


def _root(record: Record) -> Path:
    return record.settings.home / "incoming"
