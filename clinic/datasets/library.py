"""The datasets in the home folder. Each is a folder that appears and disappears in one rename."""

import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from clinic.accounts.roles import Permission, User
from clinic.errors import BusyError, NotFoundError, StorageError
from clinic.record.home import Record
from engine.datasets.entries import Corners, Omission
from engine.datasets.samples import Sample
from engine.files import write_whole

CORRECTIONS = "corrections"  # the source of the clinic's own photos, so no dataset may have this name

_SUMMARY, _INDEX, _OMISSIONS = "dataset.json", "photos.json", "left-out.json"
# Backups pass over names that start with a dot.
_WORKSPACE, _LOCK = ".unfinished", ".lock"


class Dataset(BaseModel):
    name: str
    origin: str = Field(description="A file's or folder's name, or an address without its query")
    format: str
    added_by: str
    added_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    photos: int
    boxes: int
    labels: dict[str, int] = Field(description="Photos per label")
    names: dict[str, list[str]] = Field(description="For each label, the set's own names for it")
    new_labels: list[str] = Field(description="Those that the clinic had not met before")
    duplicates: int = Field(description="Left out: the same file twice in the set")
    already_held: int = Field(description="Left out: the same file as in another dataset or a correction")
    near_duplicates: int = Field(description="Kept, on the same side of a split as the photo they resemble")
    skipped: int = Field(description="Photos, boxes and files left out for any other reason")


class HeldPhoto(BaseModel):
    sha256: str = Field(description="Of the file as it came")
    likeness: int
    group: str
    label: str
    boxes: list[Corners] = []
    box_labels: list[str] = []


_PHOTOS, _LEFT_OUT = TypeAdapter(list[HeldPhoto]), TypeAdapter(list[Omission])


def list_datasets(record: Record) -> list[Dataset]:
    """Oldest first."""
    datasets = []
    for path in datasets_folder(record).glob(f"[!.]*/{_SUMMARY}"):
        with _damage_named(path), suppress(FileNotFoundError):
            datasets.append(Dataset.model_validate_json(path.read_bytes()))
    return sorted(datasets, key=lambda dataset: dataset.added_at)


def find_dataset(record: Record, name: str) -> Dataset:
    for dataset in list_datasets(record):
        if dataset.name == name:
            return dataset
    raise NotFoundError(f"there is no dataset named {name!r}")


def held_photos(record: Record, dataset: Dataset) -> list[HeldPhoto]:
    with _damage_named(path := datasets_folder(record) / dataset.name / _INDEX):
        return _PHOTOS.validate_json(path.read_bytes())


def omissions(record: Record, dataset: Dataset) -> list[Omission]:
    """All that the import left out, duplicates included."""
    with _damage_named(path := datasets_folder(record) / dataset.name / _OMISSIONS):
        return _LEFT_OUT.validate_json(path.read_bytes())


def by_reason(left_out: list[Omission]) -> list[tuple[str, list[Omission]]]:
    """The commonest reason first."""
    groups = defaultdict(list)
    for omission in left_out:
        groups[omission.reason].append(omission)
    return sorted(groups.items(), key=lambda group: -len(group[1]))


def dataset_samples(record: Record) -> list[Sample]:
    return [
        Sample(
            photo_path(datasets_folder(record) / dataset.name, photo.sha256),
            dataset.name,
            photo.label,
            np.array(photo.boxes, np.float32).reshape(-1, 4),
            tuple(photo.box_labels),
            photo.group,
        )
        for dataset in list_datasets(record)
        for photo in held_photos(record, dataset)
    ]


def remove_dataset(record: Record, user: User, name: str) -> None:
    user.require(Permission.MANAGE_MODELS)
    folder = datasets_folder(record)
    with workspace(record) as bin_folder:
        # By the folder's name, so that a damaged dataset can be removed too.
        if name not in {path.name for path in folder.glob("[!.]*/")}:
            raise NotFoundError(f"there is no dataset named {name!r}")
        (folder / name).rename(bin_folder / name)


def datasets_folder(record: Record) -> Path:
    return record.settings.home / "datasets"


def photo_path(folder: Path, sha256: str) -> Path:
    return folder / "photos" / f"{sha256}.jpg"


@contextmanager
def workspace(record: Record) -> Iterator[Path]:
    """An empty folder for the one change that may run. What is left in it is deleted."""
    folder = datasets_folder(record) / _WORKSPACE
    with storage_errors(record):
        folder.parent.mkdir(exist_ok=True)
        try:
            lock = FileLock(folder.with_name(_LOCK)).acquire(timeout=1)
        except Timeout:
            raise BusyError("a dataset is being added; try again when that has finished") from None
        with lock:
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            try:
                yield folder
            finally:
                shutil.rmtree(folder, ignore_errors=True)


def discard_unfinished(record: Record) -> None:
    """Free the space that a killed import had taken."""
    folder = datasets_folder(record) / _WORKSPACE
    if folder.exists():
        with suppress(Timeout), FileLock(folder.with_name(_LOCK), blocking=False):
            shutil.rmtree(folder, ignore_errors=True)


def store_photo(folder: Path, sha256: str, jpeg: bytes) -> None:
    path = photo_path(folder, sha256)
    path.parent.mkdir(exist_ok=True)
    write_whole(path, jpeg)


def publish(folder: Path, dataset: Dataset, photos: list[HeldPhoto], left_out: list[Omission]) -> None:
    """Turn a workspace that holds the photos' files into a dataset."""
    write_whole(folder / _INDEX, _PHOTOS.dump_json(photos))
    write_whole(folder / _OMISSIONS, _LEFT_OUT.dump_json(left_out))
    write_whole(folder / _SUMMARY, dataset.model_dump_json(indent=1).encode())
    folder.rename(folder.with_name(dataset.name))


@contextmanager
def storage_errors(record: Record) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"{datasets_folder(record)} cannot be written: {error.strerror}") from error


@contextmanager
def _damage_named(path: Path) -> Iterator[None]:
    try:
        yield
    except (ValidationError, FileNotFoundError):
        remedy = f"leafclinic datasets remove {path.parent.name}"
        raise NotFoundError(f"a dataset's {path.name} is damaged; add it again after: {remedy}") from None
