"""Putting a set's boxes on the upright photo.

A camera may store a photo turned, with an EXIF tag that says how to show it. Some labelling tools obey
the tag and some do not, and no format records which.
"""

import io
import math
from enum import StrEnum
from typing import NamedTuple

from PIL import ExifTags, Image

from engine.datasets.entries import Corners, Entry, Omission, Region

_SAME_SHAPE = 0.02
_OVERHANG = 1.02  # tools let a box run a little over the edge
_LEAST_INSIDE = 0.5
_LEAST_SIDE = 0.005
# For each orientation: whether the axes swap, and then whether x and y run backwards.
_TURNS = {
    2: (False, True, False),
    3: (False, True, True),
    4: (False, False, True),
    5: (True, False, False),
    6: (True, True, False),
    7: (True, True, True),
    8: (True, False, True),
}


class Frame(StrEnum):
    """The view of a photo on which its boxes were drawn."""

    UPRIGHT = "upright"
    STORED = "stored"


class Geometry(NamedTuple):
    width: int  # upright, at full size
    height: int
    orientation: int

    @property
    def is_sideways(self) -> bool:
        return self.orientation in _TURNS and _TURNS[self.orientation][0]

    def size_in(self, frame: Frame) -> tuple[int, int]:
        is_swapped = frame is Frame.STORED and self.is_sideways
        return (self.height, self.width) if is_swapped else (self.width, self.height)


def orientation_of(content: bytes) -> int:
    """Of a file that `read_photo` has accepted."""
    orientation = Image.open(io.BytesIO(content)).getexif().get(ExifTags.Base.Orientation)
    return int(orientation) if orientation in _TURNS else 1


def evident_frame(entry: Entry, geometry: Geometry) -> Frame | None:
    """What the annotation itself gives away, which it can only for an oblong photo stored sideways."""
    if not geometry.is_sideways or not entry.in_pixels:
        return None
    # Boxes first: some tools show the photo upright, and still write down the stored size.
    holding = [frame for frame in Frame if _holds(geometry.size_in(frame), entry.regions)]
    if len(holding) == 1 and (entry.size is None or sorted(entry.size) == sorted(geometry[:2])):
        return holding[0]
    shaped = [frame for frame in Frame if entry.size and _same_shape(entry.size, geometry.size_in(frame))]
    return shaped[0] if len(shaped) == 1 else None


def place(
    entry: Entry, geometry: Geometry, frame: Frame | None, left_out: list[Omission]
) -> list[Region] | None:
    """The sound regions as fractions of the upright photo, or None if the photo cannot be used."""
    if frame is None and entry.in_pixels and geometry.orientation != 1:
        remedy = "say whether the set's boxes were drawn on the upright or the stored photo"
        left_out.append(Omission(entry.photo, "turned by EXIF, and its boxes fit both ways", remedy))
        return None
    # YOLO's trainers obey the tag.
    frame = frame or Frame.UPRIGHT
    size = geometry.size_in(frame)
    stated = size if geometry.is_sideways and entry.size == size[::-1] else entry.size or size
    if not _same_shape(stated, size):
        sizes = "annotated at {:g} x {:g}, but it is {} x {}".format(*stated, *size)
        left_out.append(Omission(entry.photo, "its shape is not the annotation's", sizes))
        return None
    placed = []
    for name, corners in entry.regions:
        if fractions := _as_fractions(corners, stated if entry.in_pixels else (1, 1)):
            placed.append(Region(name, turn(fractions, geometry.orientation if frame is Frame.STORED else 1)))
        else:
            where = ", ".join(f"{value:g}" for value in corners)
            left_out.append(Omission(entry.photo, "a box is empty or off the photo", f"{name} at {where}"))
    return placed


def turn(corners: Corners, orientation: int) -> Corners:
    """From fractions of the stored photo to fractions of the upright one."""
    swap, flip_x, flip_y = _TURNS.get(orientation, (False, False, False))
    left, top, right, bottom = corners
    if swap:
        left, top, right, bottom = top, left, bottom, right
    if flip_x:
        left, right = 1 - right, 1 - left
    if flip_y:
        top, bottom = 1 - bottom, 1 - top
    return left, top, right, bottom


def _as_fractions(corners: Corners, size: tuple[float, float]) -> Corners | None:
    if not all(map(math.isfinite, corners)):
        return None
    spans = []
    for ends, length in zip((corners[::2], corners[1::2]), size, strict=True):
        low, high = sorted(end / length for end in ends)
        start, stop = max(low, 0.0), min(high, 1.0)
        if stop - start < max(_LEAST_SIDE, _LEAST_INSIDE * (high - low)):
            return None
        spans.append((start, stop))
    (left, right), (top, bottom) = spans
    return left, top, right, bottom


def _holds(size: tuple[int, int], regions: tuple[Region, ...]) -> bool:
    return all(
        max(corners[::2]) <= size[0] * _OVERHANG and max(corners[1::2]) <= size[1] * _OVERHANG
        for _, corners in regions
    )


def _same_shape(one: tuple[float, float], other: tuple[float, float]) -> bool:
    return math.isclose(one[0] * other[1], one[1] * other[0], rel_tol=_SAME_SHAPE)
