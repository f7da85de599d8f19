"""What a set says about its photos, in its own words and units, before any of it is checked."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

Corners = tuple[float, float, float, float]  # left, top, right, bottom


class Region(NamedTuple):
    name: str
    corners: Corners


@dataclass(frozen=True)
class Entry:
    photo: str  # as the annotation spells it, until it is found among the set's files
    annotation: str = field(default="", compare=False)  # the path of the file that says this
    name: str | None = None  # for the whole photo
    regions: tuple[Region, ...] = ()
    size: tuple[float, float] | None = None  # the width and height that the regions were measured in
    in_pixels: bool = True  # otherwise the corners are fractions of the photo
    group: str | None = None
    is_exported: bool = False  # by Leafclinic, so that its names are labels as they stand

    @property
    def names(self) -> set[str]:
        return {region.name for region in self.regions} | ({self.name} if self.name is not None else set())


class Omission(NamedTuple):
    """Something that was left out. Like cases share a reason, and differ in their detail."""

    item: str
    reason: str
    detail: str = ""

    def describe(self) -> str:
        text = f"{self.item} ({self.detail})" if self.detail else self.item
        # A file's name may hold a line break, or a code that a terminal obeys.
        return "".join(character if character.isprintable() else "?" for character in text)


def largest_name(regions: Iterable[Region]) -> str:
    """The name whose regions cover the most area."""
    areas: dict[str, float] = defaultdict(float)
    for name, (left, top, right, bottom) in regions:
        areas[name] += (right - left) * (bottom - top)
    return max(areas, key=areas.__getitem__)
