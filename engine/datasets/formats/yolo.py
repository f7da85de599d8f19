"""YOLO: a text file for each photo, and a list of class names."""

import re
from functools import cache
from pathlib import PurePosixPath

import yaml

from engine.datasets.entries import Entry, Omission, Region
from engine.datasets.files import MAX_SIDECAR_BYTES, SetFiles
from engine.errors import InputError

_NAME_LISTS = ("classes.txt", "labels.txt", "labelmap.txt", "obj.names", "classes.names", "_darknet.labels")
_STARTS_WITH_A_BOX = re.compile(r"\s*\d+(\.0*)?([ \t,;]+[-+.,\de]+){4}", re.IGNORECASE)


def read_yolo_files(files: SetFiles, left_out: list[Omission]) -> list[Entry]:
    texts = {
        path: _text(files, path) for path in files.ending_in(".txt") if not _is_name_list(PurePosixPath(path))
    }
    boxed = {path: text for path, text in texts.items() if _STARTS_WITH_A_BOX.match(text)}
    if not boxed:
        return []
    lists = _name_lists(files)
    names_for = cache(lambda folder: _nearest_names(lists, folder))
    stems = {PurePosixPath(photo).stem.casefold() for photo in files.photos}
    entries = []
    for path, text in texts.items():
        place = PurePosixPath(path)
        if path in boxed or place.stem.casefold() in stems:
            names = names_for(place.parent)
            try:
                regions = tuple(_region(line, names) for line in text.splitlines() if line.strip())
                entries.append(Entry(place.name, path, regions=regions, in_pixels=False))
            except ValueError as error:
                left_out.append(Omission(path, "unreadable annotation", str(error)))
    return entries


def _region(line: str, names: dict[str, str]) -> Region:
    """A box, a box with its confidence, or a polygon, which is enclosed."""
    try:
        index, *numbers = map(float, line.split())
    except ValueError:
        index, numbers = 0.0, []
    if index.is_integer() and len(numbers) in (4, 5):
        x, y, width, height = numbers[:4]
        corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
    elif index.is_integer() and len(numbers) >= 6 and len(numbers) % 2 == 0:
        corners = min(numbers[::2]), min(numbers[1::2]), max(numbers[::2]), max(numbers[1::2])
    else:
        raise ValueError(
            f"{line.strip()[:60]!r} is not 'class x y width height', such as '0 0.5 0.5 0.2 0.3'"
        )
    return Region(names.get(str(int(index))) or f"class {int(index)}", corners)


def _is_name_list(path: PurePosixPath) -> bool:
    return path.name.lower() in _NAME_LISTS or path.suffix.lower() == ".names"


def _name_lists(files: SetFiles) -> dict[PurePosixPath, dict[str, str]]:
    """Names by their number, for each file that lists some."""
    lists = {PurePosixPath(path): _yaml_names(files, path) for path in files.ending_in(".yaml", ".yml")}
    for path in filter(_is_name_list, map(PurePosixPath, files)):
        lines = [line.strip() for line in _text(files, str(path)).rstrip().splitlines()]
        if not all(lines):
            raise InputError(f"{path} has an empty line, so its names could be numbered in two ways")
        lists[path] = {str(index): line for index, line in enumerate(lines)}
    return {path: names for path, names in lists.items() if names}


def _yaml_names(files: SetFiles, path: str) -> dict[str, str]:
    content = files.read_annotation(path, MAX_SIDECAR_BYTES)
    try:
        # This loader builds only text, lists and mappings: a class called "no" stays a word.
        document = yaml.load(content, yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML ({' '.join(str(error).split())})") from None
    names = document.get("names") if isinstance(document, dict) else None
    if isinstance(names, list):
        names = {str(index): name for index, name in enumerate(names)}
    pairs = names.items() if isinstance(names, dict) else ()
    return {index: name.strip() for index, name in pairs if isinstance(name, str)}


def _nearest_names(lists: dict[PurePosixPath, dict[str, str]], folder: PurePosixPath) -> dict[str, str]:
    """Those beside the annotations or in the closest folder above; failing that, any in the set."""
    for above in (folder, *folder.parents, None):
        if near := [path for path in lists if above in (path.parent, None)]:
            if different := [path for path in near if lists[path] != lists[near[0]]]:
                raise InputError(f"{near[0]} and {different[0]} list different classes; remove the wrong one")
            return lists[near[0]]
    return {}


def _text(files: SetFiles, path: str) -> str:
    return files.read_annotation(path).decode("utf-8-sig", errors="replace")
