"""COCO JSON. Leafclinic's own export adds a label and a group to each image."""

import json
import re
from collections import defaultdict
from typing import Any

from engine.datasets.entries import Corners, Entry, Omission, Region
from engine.datasets.files import SetFiles
from engine.errors import InputError

COCO_FILE = "_annotations.coco.json"
LABEL_KEY, GROUP_KEY = "leafclinic_label", "leafclinic_group"

_NO_BOX = (0.0, 0.0, 0.0, 0.0)  # reported with its photo, which is kinder than refusing the file
_COCO_KEYS = re.compile(rb'"(images|categories)"\s*:\s*\[\s*\{')


def read_coco_files(files: SetFiles, _left_out: list[Omission]) -> list[Entry]:
    entries = []
    for path in files.ending_in(".json"):
        content = files.read_annotation(path)
        # Told by its look, so that a damaged file is reported and not passed over.
        if path.lower().endswith("coco.json") or _COCO_KEYS.search(content.replace(b"\0", b"")):
            entries += read_coco(content, path)
    return entries


def read_coco(content: bytes, path: str) -> list[Entry]:
    try:
        coco = json.loads(content)
        names = {_key(category["id"]): str(category["name"]) for category in coco["categories"]}
        regions = defaultdict(list)
        for annotation in coco["annotations"]:
            category = _key(annotation["category_id"])
            name = names.get(category, f"class {category}")
            regions[_key(annotation["image_id"])].append(Region(name, _corners(annotation)))
        images = {_key(image["id"]): image for image in coco["images"]}
        if len(images) < len(coco["images"]) or len(names) < len(coco["categories"]):
            raise ValueError("two images or two categories have the same id")
        return [_entry(image, path, regions[key]) for key, image in images.items()]
    except KeyError as error:
        raise InputError(f"{path} is not valid COCO JSON ({error} is missing)") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise InputError(f"{path} is not valid COCO JSON ({error})") from None


def _key(identifier: Any) -> str:
    """Converters write 7, 7.0 and "7" for one id."""
    return str(identifier).removesuffix(".0")


def _corners(annotation: dict[str, Any]) -> Corners:
    try:
        left, top, width, height = map(float, annotation["bbox"])
    except (KeyError, TypeError, ValueError):
        return _NO_BOX
    return left, top, left + width, top + height


def _entry(image: dict[str, Any], path: str, regions: list[Region]) -> Entry:
    size = float(image.get("width") or 0), float(image.get("height") or 0)
    label, group = (str(image[key]) if key in image else None for key in (LABEL_KEY, GROUP_KEY))
    return Entry(
        str(image["file_name"]),
        path,
        label,
        tuple(regions),
        size if min(size) > 0 else None,
        group=group,
        is_exported=label is not None,
    )
