"""The backup file: a .tar.gz of plain files, of which the first says what it is."""

import gzip
import io
import os
import tarfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from packaging.version import InvalidVersion, Version
from pydantic import AwareDatetime, BaseModel, ValidationError

from engine.errors import InputError
from engine.files import writing_whole

SUFFIX = ".tar.gz"
MANIFEST = "leafclinic-backup.json"

_CHUNK_BYTES = 2**20
_PRIVATE = 0o600


class Manifest(BaseModel):
    release: str
    started_at: AwareDatetime


class ArchiveWriter:
    def __init__(self, tar: tarfile.TarFile) -> None:
        self._tar = tar
        manifest = Manifest(release=version("leafclinic"), started_at=datetime.now(UTC))
        content = manifest.model_dump_json().encode()
        tar.addfile(_entry(MANIFEST, len(content), manifest.started_at.timestamp()), io.BytesIO(content))

    def add(self, folder: Path, path: Path) -> bool:
        """Store a file under its path within the folder. False if there is no such file."""
        try:
            file = path.open("rb")
        except FileNotFoundError:
            return False
        with file:
            facts = os.fstat(file.fileno())
            name = path.relative_to(folder).as_posix()
            self._tar.addfile(_entry(name, facts.st_size, facts.st_mtime), file)
        _forget_entries(self._tar)
        return True


@contextmanager
def writing(path: Path) -> Iterator[ArchiveWriter]:
    """The file appears when the block ends, and only its owner can read it."""
    with (
        writing_whole(path, private=True) as file,
        # Photos and weights do not compress. Gzip is here for its checksum of every byte.
        gzip.GzipFile("", "wb", compresslevel=0, fileobj=file) as stream,
        tarfile.TarFile(fileobj=stream, mode="w", copybufsize=_CHUNK_BYTES) as tar,
    ):
        yield ArchiveWriter(tar)


def unpack(path: Path, folder: Path) -> Manifest:
    """What lies in the folder can be trusted only if this returns: the checksum comes last."""
    try:
        with gzip.open(path) as stream, tarfile.open(fileobj=stream, mode="r:") as tar:
            entries = _entries(tar, path.stat().st_size)
            manifest = _read_manifest(tar, next(entries, None))
            if Version(manifest.release) > Version(version("leafclinic")):
                raise InputError(
                    f"{path} was made by a newer release ({manifest.release}, and this is "
                    f"{version('leafclinic')}); upgrade Leafclinic to restore it"
                )
            for entry in entries:
                target = (folder / entry.name).resolve()
                if folder.resolve() not in target.parents:
                    raise tarfile.ReadError(f"{entry.name!r} lies outside the home folder")
                target.parent.mkdir(parents=True, exist_ok=True)
                tar.makefile(entry, target)
                tar.utime(entry, target)
                target.chmod(_PRIVATE)
            # A tar ends in padding, and the checksum is compared only on reading past that.
            if len(stream.read(_CHUNK_BYTES)) == _CHUNK_BYTES:
                raise tarfile.ReadError("more follows its end")
    except (tarfile.TarError, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise InputError(f"{path} is damaged, or not a Leafclinic backup: {error}") from None
    except (ValidationError, InvalidVersion):
        raise InputError(f"{path} is damaged: its {MANIFEST} cannot be read") from None
    return manifest


def _entry(name: str, size: int, changed: float) -> tarfile.TarInfo:
    entry = tarfile.TarInfo(name)
    entry.size, entry.mtime, entry.mode = size, int(changed), _PRIVATE
    return entry


def _entries(tar: tarfile.TarFile, archive_bytes: int) -> Iterator[tarfile.TarInfo]:
    while entry := tar.next():
        if not entry.isfile() or entry.issparse():
            raise tarfile.ReadError(f"{entry.name!r} is not a plain file")
        # Nothing in a backup is compressed, so this stops a bomb before it fills the disk.
        if entry.offset_data + entry.size > archive_bytes:
            raise tarfile.ReadError("it is shorter than its contents")
        yield entry
        _forget_entries(tar)


def _read_manifest(tar: tarfile.TarFile, entry: tarfile.TarInfo | None) -> Manifest:
    if not (entry and entry.name == MANIFEST and (file := tar.extractfile(entry))):
        raise tarfile.ReadError(f"it does not begin with {MANIFEST}")
    return Manifest.model_validate_json(file.read(_CHUNK_BYTES))


def _forget_entries(tar: tarfile.TarFile) -> None:
    """Or memory would grow with the number of photos."""
    tar.members.clear()  # type: ignore[attr-defined]
