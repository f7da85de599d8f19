"""Corrections as a COCO zip that can be shared: it says nothing of who, where or when."""

import io
import json
from collections.abc import Iterator, Sequence
from typing import Any
from zipfile import ZipFile, ZipInfo

from annotation.corrections import corrected_samples
from clinic.accounts.roles import Permission, User
from clinic.errors import NotFoundError
from clinic.record.home import Record
from engine.datasets.formats.coco import COCO_FILE, GROUP_KEY, LABEL_KEY
from engine.datasets.samples import Sample, training_jpeg
from engine.labels import crop_of


def export_corrections(record: Record, user: User) -> Iterator[bytes]:
    """The zip, piece by piece, so that a download starts at once. Refusals come before the first piece."""
    user.require(Permission.MANAGE_MODELS)
    if not (samples := corrected_samples(record)):
        raise NotFoundError("there are no corrections yet: nobody has settled a photo's label")
    return _zip(samples)


class _Pipe(io.RawIOBase):
    """Unseekable, so ZipFile never goes back to what has been sent."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, piece: Any) -> int:
        self.pieces.append(bytes(piece))
        return len(piece)

    def drain(self) -> bytes:
        pieces, self.pieces = self.pieces, []
        return b"".join(pieces)


def _zip(samples: Sequence[Sample]) -> Iterator[bytes]:
    labels = sorted({label for sample in samples for label in sample.box_labels})
    category_ids = {label: number for number, label in enumerate(labels, 1)}
    groups: dict[str, int] = {}
    images: list[dict[str, object]] = []
    annotations: list[dict[str, object]] = []
    pipe = _Pipe()
    with ZipFile(pipe, "w") as archive:
        # A visit may be deleted during a slow download.
        for number, sample in enumerate((each for each in samples if each.path.exists()), 1):
            photo, name = sample.photo(), f"images/{number:05}.jpg"
            archive.writestr(_undated(name), training_jpeg(photo))
            yield pipe.drain()
            width, height = photo.image.size
            images.append(
                {"id": number, "file_name": name, "width": width, "height": height}
                | {LABEL_KEY: sample.label, GROUP_KEY: groups.setdefault(sample.group, len(groups) + 1)}
            )
            for corners, label in zip(
                sample.boxes * [width, height, width, height], sample.box_labels, strict=True
            ):
                ids = {"id": len(annotations) + 1, "image_id": number, "category_id": category_ids[label]}
                annotations.append(ids | _box(*corners.tolist()))
        categories = [
            {"id": category_ids[name], "name": name, "supercategory": crop_of(name)} for name in labels
        ]
        coco = {"images": images, "annotations": annotations, "categories": categories}
        about = {"info": {"description": "Corrections from a Leafclinic"}, "licenses": []}
        archive.writestr(_undated(COCO_FILE), json.dumps(about | coco))
    yield pipe.drain()


def _box(left: float, top: float, right: float, bottom: float) -> dict[str, object]:
    bbox = [round(value, 2) for value in (left, top, right - left, bottom - top)]
    return {"bbox": bbox, "area": round(bbox[2] * bbox[3], 2), "iscrowd": 0}


def _undated(name: str) -> ZipInfo:
    member = ZipInfo(name)
    member.external_attr = 0o644 << 16
    return member
