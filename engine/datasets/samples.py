"""Reading one split of a set: COCO JSON, or a folder per label."""

import io
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from engine.datasets.entries import Entry, largest_name
from engine.datasets.formats.coco import COCO_FILE, read_coco
from engine.datasets.formats.folders import read_label_folders
from engine.errors import InputError
from engine.photos import Photo, PhotoError, find_photos, read_photo

if TYPE_CHECKING:
    from engine.pixels import Floats, Pixels

NOT_A_PLANT = "not-a-plant"  # a folder name in a set of the unknown
_HELD_OUT_ONE_IN = 5

Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class Sample:
    path: Path
    source: str
    label: str  # of the whole photo
    boxes: "Floats" = field(default_factory=lambda: np.zeros((0, 4), np.float32))  # unit coordinates
    box_labels: tuple[str, ...] = ()
    group: str = ""  # photos of one visit, or near-duplicates, stay on one side of a split

    @property
    def labels(self) -> set[str]:
        return {self.label, *self.box_labels}

    def pixels(self) -> "Pixels":
        # It brings in torch, which those who only list samples should not wait for.
        from engine.negatives import as_positive

        return as_positive(np.asarray(self.photo().image))[0]

    def photo(self) -> Photo:
        try:
            return read_photo(self.path)
        except PhotoError as error:
            raise InputError(f"{self.path}: {error}") from None


def read_split(source: Path, split: str) -> list[Sample]:
    """`train`, `val` or `test` of a set. Without a `val` folder, a fifth of `train` takes its place."""
    if split == "test" or (source / "val").is_dir():
        return read_folder(source / split)
    return [sample for sample in read_folder(source / "train") if _held_out(sample) == (split == "val")]


def read_folder(folder: Path) -> list[Sample]:
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder")
    source = folder.resolve().parent.name
    if (folder / COCO_FILE).exists():
        entries = read_coco((folder / COCO_FILE).read_bytes(), str(folder / COCO_FILE))
        samples = [_boxed_sample(folder, source, entry) for entry in entries if entry.regions]
    else:
        entries = read_label_folders(path.relative_to(folder).as_posix() for path in find_photos(folder))
        samples = [Sample(folder / e.photo, source, e.name.partition("/")[0]) for e in entries if e.name]
    if not samples:
        raise InputError(f"{folder} has no labelled photos: it needs {COCO_FILE} or a folder per label")
    return samples


def count_labels(samples: Iterable[Sample]) -> dict[str, int]:
    """Photos per label, in label order."""
    return dict(sorted(Counter(label for sample in samples for label in sample.labels).items()))


def spread(items: Sequence[Item], limit: int) -> list[Item]:
    """At most `limit`, evenly from first to last."""
    return [items[round(i)] for i in np.linspace(0, len(items) - 1, min(limit, len(items)))]


def training_jpeg(photo: Photo) -> bytes:
    """Upright, without metadata, and with all the detail that training looks at."""
    encoded = io.BytesIO()
    photo.image.save(encoded, "JPEG", quality=95, subsampling=0)
    return encoded.getvalue()


def _held_out(sample: Sample) -> bool:
    """By name, so that adding photos moves none to the other side."""
    return zlib.crc32(f"{sample.label}/{sample.path.name}".encode()) % _HELD_OUT_ONE_IN == 0


def _boxed_sample(folder: Path, source: str, entry: Entry) -> Sample:
    """Its label is the one that covers the most area."""
    if entry.size is None:
        raise InputError(f"{entry.annotation} gives no width and height for {entry.photo}")
    boxes = (np.array([region.corners for region in entry.regions]) / (entry.size * 2)).astype(np.float32)
    labels = tuple(region.name for region in entry.regions)
    return Sample(folder / entry.photo, source, largest_name(entry.regions), boxes, labels)
