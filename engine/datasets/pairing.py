"""Finding the photo that an annotation means. Paths inside annotations are often stale or partial."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import PurePosixPath

from engine.datasets.entries import Entry, Omission
from engine.datasets.files import tidy_path
from engine.datasets.formats.folders import split_of

_PARALLEL_FOLDERS = {"images", "image", "img", "imgs", "jpegimages", "labels", "label", "annotations", "ann"}
_SPLITS = {"train", "val", "test"}


def pair_up(entries: Iterable[Entry], photos: Sequence[str], left_out: list[Omission]) -> list[Entry]:
    """One entry for each annotated photo, with `photo` as its path in the set."""
    finder = _Finder(photos)
    claims: dict[str, list[tuple[int, Entry]]] = defaultdict(list)
    for entry in (replace(each, photo=tidy_path(each.photo)) for each in entries):
        distance, found = finder.closest(entry)
        if len(found) == 1:
            claims[found[0]].append((distance, replace(entry, photo=found[0])))
        elif found:
            left_out.append(Omission(entry.photo, "several photos have this name", f"in {entry.annotation}"))
        else:
            left_out.append(Omission(entry.photo, "photo not in the set", f"named by {entry.annotation}"))
    paired = []
    for photo in photos:
        nearest = min((distance for distance, _ in claims[photo]), default=0)
        rivals = [entry for distance, entry in claims[photo] if distance == nearest]
        if not rivals:
            left_out.append(Omission(photo, "no annotation"))
        elif other := next((rival for rival in rivals if rival != rivals[0]), None):
            sources = f"{rivals[0].annotation} and {other.annotation}"
            left_out.append(Omission(photo, "annotated twice, differently", sources))
        else:
            paired.append(rivals[0])
    return paired


class _Finder:
    def __init__(self, photos: Sequence[str]) -> None:
        self._by_name: dict[str, list[PurePosixPath]] = defaultdict(list)
        self._by_place: dict[tuple[frozenset[str], str], list[PurePosixPath]] = defaultdict(list)
        for photo in map(PurePosixPath, photos):
            for name in {photo.name.casefold(), photo.stem.casefold()}:
                self._by_name[name].append(photo)
                self._by_place[_clues(str(photo.parent)), name].append(photo)

    def closest(self, entry: Entry) -> tuple[int, list[str]]:
        """The best matches, and by how many words their folder differs from the annotation's."""
        stated, annotation = PurePosixPath(entry.photo), PurePosixPath(entry.annotation)
        place = _clues(str(annotation.parent)) | _clues(str(stated.parent))
        names = stated.name.casefold(), stated.stem.casefold()
        # A COCO file says its split in its own name, as instances_train2017.json does.
        hints = place | _clues(annotation.stem) if annotation.suffix.lower() == ".json" else place
        beside = [self._by_place.get((clues, name)) for clues in (hints, place) for name in names]
        for candidates in filter(None, (*beside, *map(self._by_name.get, names))):
            ranks = {
                str(photo): (len(clues ^ hints), photo.stem != stated.stem)
                for photo in candidates
                if _same_split(clues := _clues(str(photo.parent)), place)
            }
            if ranks:
                best = min(ranks.values())
                return best[0], [photo for photo, rank in ranks.items() if rank == best]
        return 0, []


@lru_cache(maxsize=4096)
def _clues(folder: str) -> frozenset[str]:
    """The words of a path, less those in which `images/train` and `labels/train` differ."""
    words = re.findall(r"[^\W_]+", folder.casefold())
    return frozenset(split_of(word) or word for word in words) - _PARALLEL_FOLDERS


def _same_split(one: frozenset[str], other: frozenset[str]) -> bool:
    """train/1.txt is never about val/1.jpg."""
    mine, theirs = one & _SPLITS, other & _SPLITS
    return not mine or not theirs or mine <= theirs or theirs <= mine
