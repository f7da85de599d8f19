"""Where a set comes from: a folder, a zip or an address."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO

from clinic.accounts.roles import Permission, User
from clinic.datasets.download import download, parse_address
from clinic.datasets.library import datasets_folder, storage_errors
from clinic.record.home import Record
from engine.datasets.archive import zip_files
from engine.datasets.files import SetFiles, folder_files, tidy_path
from engine.errors import InputError

# What is being done, how much of it is done, and how much there is if that is known.
OnProgress = Callable[[str, int, int | None], None]


@dataclass(frozen=True)
class Source:
    files: SetFiles
    origin: str


def ignore_progress(_doing: str, _done: int, _total: int | None) -> None:
    pass


@contextmanager
def from_path(path: Path) -> Iterator[Source]:
    if path.is_dir():
        files = folder_files(path)
        yield Source(files, files.title)
        return
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"{path} cannot be opened: {error.strerror}") from None
    with file:
        yield from_zip(file, path.name)


def from_zip(file: IO[bytes], name: str) -> Source:
    path = PurePosixPath(tidy_path(name))
    return Source(zip_files(file, path.stem), path.name)


@contextmanager
def from_address(record: Record, user: User, address: str, on_progress: OnProgress) -> Iterator[Source]:
    user.require(Permission.MANAGE_MODELS)
    url = parse_address(address)
    with scratch_file(record) as file:
        with storage_errors(record):
            download(
                address,
                file,
                record.settings.private_dataset_urls,
                lambda done, total: on_progress("Downloading MB", done // 10**6, total and total // 10**6),
            )
        # The query often holds a key.
        yield Source(zip_files(file, PurePosixPath(url.path).stem or url.host), url.host + url.path)


def scratch_file(record: Record) -> IO[bytes]:
    """It has no name, so it goes when it is closed or its process dies."""
    with storage_errors(record):
        datasets_folder(record).mkdir(exist_ok=True)
        return tempfile.TemporaryFile(prefix=".", dir=datasets_folder(record))
