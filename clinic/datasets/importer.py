"""Adding a dataset: all of it or, on any failure, none."""

import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from clinic.accounts.roles import Permission, User
from clinic.datasets import library
from clinic.datasets.duplicates import ALREADY_HELD, DUPLICATE, Arrival, Holdings
from clinic.datasets.library import Dataset, HeldPhoto
from clinic.datasets.sources import OnProgress, Source, ignore_progress
from clinic.record.home import Record, read_advice
from clinic.record.photo_store import content_hash
from engine.datasets.contents import read_contents
from engine.datasets.entries import Entry, Omission, Region, largest_name
from engine.datasets.files import SetFiles
from engine.datasets.likeness import likeness_of
from engine.datasets.naming.labelling import SKIP, label_names
from engine.datasets.placement import Frame, Geometry, evident_frame, orientation_of, place
from engine.datasets.samples import NOT_A_PLANT, Sample, training_jpeg
from engine.errors import InputError
from engine.labels import is_healthy
from engine.photos import MAX_BYTES, read_photo

_LONGEST_NAME = 50


@dataclass(frozen=True)
class Choices:
    """What the admin says about a set. Most sets need none of it."""

    name: str | None = None
    crop: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict)
    boxes_on: Frame | None = None


class _Stored(NamedTuple):
    entry: Entry
    sha256: str
    likeness: int
    geometry: Geometry


def add_dataset(
    record: Record,
    user: User,
    source: Source,
    choices: Choices | None = None,
    corrections: Sequence[Sample] = (),
    on_progress: OnProgress = ignore_progress,
) -> Dataset:
    """Raises UnclearNamesError before any photo is read. `corrections` count as already held."""
    user.require(Permission.MANAGE_MODELS)
    choices = choices or Choices()
    with library.workspace(record) as folder:
        on_progress("Reading the labels", 0, None)
        contents, known = read_contents(source.files), known_labels(record)
        labels = label_names(contents, known, choices.crop, choices.labels)
        left_out = list(contents.left_out)
        entries = _worth_reading(contents.entries, labels, left_out)
        stored = _store_photos(source.files, entries, folder, left_out, on_progress)
        on_progress("Looking for duplicates", 0, None)
        holdings = Holdings(record, corrections)
        arrivals = holdings.without_copies(_label(stored, labels, choices.boxes_on, left_out), left_out)
        if not arrivals:
            raise InputError(f"no photo was added: {_main_causes(left_out)}")
        near_duplicates = holdings.group(arrivals)
        photos = [arrival.photo for arrival in arrivals]
        for sha256 in {each.sha256 for each in stored} - {photo.sha256 for photo in photos}:
            library.photo_path(folder, sha256).unlink()
        counts = Counter(label for photo in photos for label in {photo.label, *photo.box_labels})
        reasons = Counter(omission.reason for omission in left_out)
        dataset = Dataset(
            name=_free_name(record, (choices.name or "").strip() or source.files.title),
            origin=source.origin,
            format=contents.format,
            added_by=user.name,
            photos=len(photos),
            boxes=sum(len(photo.boxes) for photo in photos),
            labels=dict(sorted(counts.items())),
            names=_names_by_label(labels),
            new_labels=sorted(counts.keys() - known - {NOT_A_PLANT}),
            duplicates=reasons[DUPLICATE],
            already_held=reasons[ALREADY_HELD],
            near_duplicates=near_duplicates,
            skipped=len(left_out) - reasons[DUPLICATE] - reasons[ALREADY_HELD],
        )
        library.publish(folder, dataset, photos, left_out)
    return dataset


def known_labels(record: Record) -> set[str]:
    """Those that have advice, as all the shipped model's do, or that came with a dataset."""
    advised = {advice.label for advice in read_advice(record.settings).all()}
    held = {label for dataset in library.list_datasets(record) for label in dataset.labels}
    return advised | held - {NOT_A_PLANT}


def _worth_reading(entries: list[Entry], labels: Mapping[str, str], left_out: list[Omission]) -> list[Entry]:
    wanted = []
    for entry in entries:
        if not entry.names:
            left_out.append(Omission(entry.photo, "no boxes", "which does not show that it is healthy"))
        elif all(labels[name] == SKIP for name in (entry.names if entry.name is None else [entry.name])):
            left_out.append(Omission(entry.photo, "skipped as asked", ", ".join(sorted(entry.names))))
        else:
            wanted.append(entry)
    return wanted


def _store_photos(
    files: SetFiles, entries: list[Entry], folder: Path, left_out: list[Omission], on_progress: OnProgress
) -> list[_Stored]:
    stored = []
    for done, entry in enumerate(entries):
        on_progress("Reading photos", done, len(entries))
        try:
            content = files.read(entry.photo, MAX_BYTES)
            photo = read_photo(content)
        except InputError as error:
            left_out.append(Omission(entry.photo, "unreadable photo", str(error)))
            continue
        sha256 = content_hash(content)
        library.store_photo(folder, sha256, training_jpeg(photo))
        geometry = Geometry(photo.width, photo.height, orientation_of(content) if entry.regions else 1)
        stored.append(_Stored(entry, sha256, likeness_of(photo.image), geometry))
    return stored


def _label(
    stored: list[_Stored], labels: Mapping[str, str], boxes_on: Frame | None, left_out: list[Omission]
) -> list[Arrival]:
    evident = [evident_frame(each.entry, each.geometry) for each in stored]
    # One tool drew the whole set, so the photos that tell speak for those that cannot.
    seen = set(filter(None, evident))
    usual = seen.pop() if len(seen) == 1 else None
    arrivals = []
    for (entry, sha256, likeness, geometry), frame in zip(stored, evident, strict=True):
        placed = place(entry, geometry, boxes_on or frame or usual, left_out)
        if placed is None:
            continue
        named = [Region(labels[name], corners) for name, corners in placed]
        regions = [region for region in named if region.name not in (SKIP, NOT_A_PLANT)]
        label = _photo_label(entry, regions, labels)
        if label is None:
            left_out.append(Omission(entry.photo, "the boxes that remain do not tell its health"))
            continue
        photo = HeldPhoto(sha256=sha256, likeness=likeness, group=sha256[:16], label=label)
        photo.boxes, photo.box_labels = [each.corners for each in regions], [each.name for each in regions]
        arrivals.append(Arrival(entry, photo))
    return arrivals


def _photo_label(entry: Entry, regions: list[Region], labels: Mapping[str, str]) -> str | None:
    """The largest disease. A photo is healthy only if every box that the set gave it is."""
    if entry.name is not None:
        return labels[entry.name]
    if sick := [region for region in regions if not is_healthy(region.name)]:
        return largest_name(sick)
    return largest_name(regions) if regions and all(is_healthy(labels[n]) for n in entry.names) else None


def _names_by_label(labels: Mapping[str, str]) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name, label in sorted(labels.items()):
        names[label].append(name)
    return names


def _main_causes(left_out: list[Omission]) -> str:
    groups = library.by_reason(left_out)[:3]
    return "; ".join(f"{reason}: {len(items)}, such as {items[0].describe()}" for reason, items in groups)


def _free_name(record: Record, wanted: str) -> str:
    stem = "-".join(re.findall(r"[^\W_]+", wanted.casefold()))[:_LONGEST_NAME].rstrip("-") or "dataset"
    taken = {library.CORRECTIONS, *(path.name for path in library.datasets_folder(record).iterdir())}
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if name not in taken)
