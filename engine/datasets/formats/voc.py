"""Pascal VOC: an XML file for each photo."""

from pathlib import PurePosixPath
from xml.etree.ElementTree import Element, ParseError

from defusedxml import ElementTree

from engine.datasets.entries import Entry, Omission, Region
from engine.datasets.files import MAX_SIDECAR_BYTES, SetFiles, tidy_path


def read_voc_files(files: SetFiles, left_out: list[Omission]) -> list[Entry]:
    stems = {PurePosixPath(photo).stem.casefold() for photo in files.photos}
    entries = []
    for path in files.ending_in(".xml"):
        content = files.read_annotation(path, MAX_SIDECAR_BYTES)
        try:
            root = ElementTree.fromstring(content.lstrip())
            # Some tools write a namespace, or capitals.
            for element in root.iter():
                element.tag = element.tag.rpartition("}")[2].lower()
            if root.tag == "annotation":
                entries.append(_entry(root, path, stems))
        except (ParseError, ValueError, LookupError) as error:
            left_out.append(Omission(path, "unreadable annotation", f"not Pascal VOC XML: {error}"))
    return entries


def _entry(root: Element, path: str, stems: set[str]) -> Entry:
    own, stated = PurePosixPath(path), PurePosixPath(tidy_path(root.findtext("filename", "").strip()))
    # Files are renamed in pairs, and the name inside is then stale.
    is_stale = stated.stem != own.stem and own.stem.casefold() in stems
    size = _number(root.findtext("size/width") or "0"), _number(root.findtext("size/height") or "0")
    regions = tuple(map(_region, root.iterfind("object")))
    photo = own.name if is_stale or not stated.name else stated.name
    return Entry(photo, path, regions=regions, size=size if min(size) > 0 else None)


def _region(element: Element) -> Region:
    left, top, right, bottom = (
        _number(element.findtext(f"bndbox/{side}", "nan")) for side in ("xmin", "ymin", "xmax", "ymax")
    )
    return Region(element.findtext("name", "").strip(), (left, top, right, bottom))


def _number(text: str) -> float:
    return float(text.strip() or "nan")
