"""A folder per label."""

import re
from collections.abc import Iterable

from engine.datasets.entries import Entry

_SPLIT = re.compile(r"(train|val|test)(?:ing|id|idation)?[ _-]?(?:set|data|images|\d*)", re.IGNORECASE)


def read_label_folders(photos: Iterable[str]) -> list[Entry]:
    """A photo's name is its folder's path, less any split: `train/Tomato/Healthy` gives `Tomato/Healthy`."""
    return [
        Entry(photo, name="/".join(part for part in photo.split("/")[:-1] if not split_of(part)))
        for photo in photos
    ]


def split_of(folder: str) -> str | None:
    """`train`, `val` or `test`, if that is all that a folder's name says."""
    match = _SPLIT.fullmatch(folder.strip())
    return match[1].lower() if match else None
