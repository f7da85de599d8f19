"""The files of a set, whether they lie in a folder or in a zip."""

import os
import unicodedata
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path, PurePosixPath

from engine.errors import InputError
from engine.photos import PHOTO_SUFFIXES, read_file

MAX_FILES = 100_000
MAX_ANNOTATION_BYTES = 100_000_000  # of the whole set, since they are all held in memory
MAX_SIDECAR_BYTES = 1_000_000  # one photo's annotations, or a list of classes

Reader = Callable[[int], bytes]  # gives at most so many bytes

_CLUTTER = {"__macosx", "thumbs.db", "desktop.ini", "@eadir"}


class SetFiles:
    """Files by their path in the set, less those that operating systems leave behind."""

    def __init__(self, title: str, readers: Mapping[str, Reader]) -> None:
        self.title = tidy_path(title)
        tidied = sorted((tidy_path(path), path) for path in readers)
        self._readers = {tidy: readers[path] for tidy, path in tidied if not _is_clutter(tidy)}
        self._annotation_bytes = 0
        self._counted: set[str] = set()
        self.photos = self.ending_in(*PHOTO_SUFFIXES)

    def __iter__(self) -> Iterator[str]:
        return iter(self._readers)

    def ending_in(self, *suffixes: str) -> list[str]:
        return [path for path in self if path.lower().endswith(suffixes)]

    def read(self, path: str, limit: int) -> bytes:
        """Raises InputError, with a message that does not name the file."""
        content = self._readers[path](limit + 1)
        if len(content) > limit:
            raise InputError(f"the file is larger than {limit // 10**6} MB")
        return content

    def read_annotation(self, path: str, limit: int = MAX_ANNOTATION_BYTES) -> bytes:
        try:
            content = self.read(path, limit)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        self._annotation_bytes += len(content) * (path not in self._counted)
        self._counted.add(path)
        if self._annotation_bytes > MAX_ANNOTATION_BYTES:
            raise InputError(
                f"the set has over {MAX_ANNOTATION_BYTES // 10**6} MB of annotations; add it in parts"
            )
        return content


def folder_files(folder: Path) -> SetFiles:
    readers: dict[str, Reader] = {}
    for parent, children, names in os.walk(folder, onerror=_cannot_list, followlinks=True):
        children[:] = [child for child in children if _is_worth_entering(Path(parent, child))]
        for path in filter(Path.is_file, (Path(parent, name) for name in names)):
            readers[path.relative_to(folder).as_posix()] = partial(read_file, path)
        if len(readers) > MAX_FILES:
            raise too_many_files()
    return SetFiles(folder.resolve().name, readers)


def tidy_path(path: str) -> str:
    """One spelling of a path, whichever system wrote it."""
    text = unicodedata.normalize("NFC", path.encode(errors="replace").decode())
    return PurePosixPath(text.replace("\\", "/")).as_posix()


def too_many_files() -> InputError:
    return InputError(f"the set has more than {MAX_FILES:,} files; add it in parts")


def _is_clutter(path: str) -> bool:
    return any(part.startswith(".") or part in _CLUTTER for part in path.lower().split("/"))


def _is_worth_entering(folder: Path) -> bool:
    leads_back = folder.is_symlink() and folder.parent.resolve().is_relative_to(folder.resolve())
    return not (_is_clutter(folder.name) or leads_back)


def _cannot_list(error: OSError) -> None:
    raise InputError(f"{error.filename} cannot be read: {error.strerror}")
