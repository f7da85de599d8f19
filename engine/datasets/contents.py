"""Telling a set's format, and listing what it holds."""

from dataclasses import dataclass, replace
from posixpath import commonpath

from engine.datasets.entries import Entry, Omission
from engine.datasets.files import SetFiles
from engine.datasets.formats.coco import read_coco_files
from engine.datasets.formats.folders import read_label_folders
from engine.datasets.formats.voc import read_voc_files
from engine.datasets.formats.yolo import read_yolo_files
from engine.datasets.pairing import pair_up
from engine.errors import InputError

_BOX_FORMATS = {"COCO": read_coco_files, "Pascal VOC": read_voc_files, "YOLO": read_yolo_files}
_TABLES = (".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".xml", ".txt")
_UNREAD_PICTURES = (".bmp", ".gif", ".avif", ".jp2", ".jxl", ".dng", ".cr2", ".nef", ".ppm")
_ARCHIVES = (".zip", ".tar", ".gz", ".tgz", ".7z", ".rar")


@dataclass(frozen=True)
class Contents:
    format: str
    entries: list[Entry]
    left_out: list[Omission]
    wrappers: list[str]  # the set's title, and the folders that all its photos are in
    unread_table: str | None = None  # may hold the labels of photos that all lie in one folder


def read_contents(files: SetFiles) -> Contents:
    if not files.photos:
        inner = files.ending_in(*_ARCHIVES)
        hint = f"; unpack {inner[0]} and add that" if inner else ""
        raise InputError(f"the set has no JPEG, PNG, WebP, HEIC or TIFF photos{hint}")
    left_out = [
        Omission(path, "not a supported kind of photo") for path in files.ending_in(*_UNREAD_PICTURES)
    ]
    left_out += [Omission(path, "an archive inside the set") for path in files.ending_in(*_ARCHIVES)]
    by_folder = read_label_folders(files.photos)
    shared = _parts(commonpath([entry.name or "" for entry in by_folder]))
    wrappers = [files.title, *shared]
    for name, read in _BOX_FORMATS.items():
        unreadable: list[Omission] = []
        if entries := read(files, unreadable):
            left_out += unreadable
            return Contents(name, pair_up(entries, files.photos, left_out), left_out, wrappers)
        if unreadable:
            raise InputError(f"{unreadable[0].item} cannot be read: {unreadable[0].detail}")
    named = [replace(entry, name="/".join(_parts(entry.name)[len(shared) :])) for entry in by_folder]
    if any(entry.name for entry in named):
        left_out += [Omission(entry.photo, "not in a label's folder") for entry in named if not entry.name]
        return Contents("folder per label", [entry for entry in named if entry.name], left_out, wrappers)
    tables = [path for path in files.ending_in(*_TABLES) if not _is_prose(path)]
    name = "/".join(shared) or files.title
    entries = [replace(entry, name=name) for entry in named]
    return Contents("one folder", entries, left_out, wrappers, next(iter(tables), None))


def _parts(name: str | None) -> list[str]:
    return name.split("/") if name else []


def _is_prose(path: str) -> bool:
    return path.rpartition("/")[2].lower().startswith(("readme", "licen"))
