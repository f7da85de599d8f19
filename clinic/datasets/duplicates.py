"""Leaving out copies, and keeping near-copies together so that no model is tested on what it learnt."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.cluster.hierarchy import DisjointSet

from clinic.datasets.library import HeldPhoto, held_photos, list_datasets
from clinic.record.home import Record
from clinic.record.photo_store import Size
from engine.datasets.entries import Entry, Omission
from engine.datasets.likeness import LikenessIndex, likeness_of
from engine.datasets.samples import Sample
from engine.photos import read_photo

DUPLICATE, ALREADY_HELD = "the same file twice in the set", "already held"

# Roboflow and PlantVillage's copiers name a photo's flipped and turned versions after it.
_ORIGINAL = re.compile(r"[^/]+(?=\.rf\.[0-9a-z]{16,}\.\w+$)|[0-9a-f-]{36}(?=___[^/]+$)", re.IGNORECASE)


@dataclass(frozen=True)
class Arrival:
    entry: Entry
    photo: HeldPhoto


class Holdings:
    """The photos that the clinic already trains on."""

    def __init__(self, record: Record, corrections: Sequence[Sample]) -> None:
        self._by_hash: dict[str, tuple[str, str]] = {}
        self._index = LikenessIndex()
        self._groups: set[str] = set()
        for dataset in list_datasets(record):
            for photo in held_photos(record, dataset):
                self._hold(dataset.name, photo.sha256, photo.label, photo.likeness, photo.group)
        for sample in corrections:
            # A visit may be deleted at any moment.
            if (preview := record.photos.path(sample.path.name, Size.PREVIEW)).exists():
                likeness = likeness_of(read_photo(preview).image)
                self._hold(sample.source, sample.path.name, sample.label, likeness, sample.group)

    def without_copies(self, arrivals: Sequence[Arrival], left_out: list[Omission]) -> list[Arrival]:
        by_hash = defaultdict(list)
        for arrival in arrivals:
            by_hash[arrival.photo.sha256].append(arrival)
        kept = []
        for sha256, copies in by_hash.items():
            paths, labels = [copy.entry.photo for copy in copies], {copy.photo.label for copy in copies}
            if sha256 in self._by_hash:
                where = "in {}, as {}".format(*self._by_hash[sha256])
                left_out += [Omission(path, ALREADY_HELD, where) for path in paths]
            elif len(labels) > 1:
                both = " and ".join(sorted(labels))
                left_out += [Omission(path, "the same file under different labels", both) for path in paths]
            else:
                left_out += [Omission(path, DUPLICATE, f"as {paths[0]}") for path in paths[1:]]
                kept.append(copies[0])
        return kept

    def group(self, arrivals: Sequence[Arrival]) -> int:
        """Give related photos one group, a held photo's if there is one. Counts the near-duplicates."""
        related, first_of, near_duplicates = DisjointSet(), dict[str, str](), 0
        for arrival in arrivals:
            photo, original = arrival.photo, _ORIGINAL.search(arrival.entry.photo)
            others = self._index.groups_like(photo.likeness)
            near_duplicates += bool(others)
            if kin := arrival.entry.group or (original and original[0]):
                others.add(first_of.setdefault(kin, photo.group))
            related.add(photo.group)
            for other in others:
                related.add(other)
                related.merge(photo.group, other)
            self._index.add(photo.likeness, photo.group)
        names: dict[str, str] = {}
        for members in related.subsets():
            names |= dict.fromkeys(members, min(members & self._groups or members))
        for arrival in arrivals:
            arrival.photo.group = names[arrival.photo.group]
        return near_duplicates

    def _hold(self, source: str, sha256: str, label: str, likeness: int, group: str) -> None:
        self._by_hash[sha256] = source, label
        self._index.add(likeness, group)
        self._groups.add(group)
