"""Photo files, each stored once under the hash of its content, with small copies for the pages."""

import hashlib
import io
import os
from enum import StrEnum
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from engine.files import write_whole


class Size(StrEnum):
    ORIGINAL = "original"
    PREVIEW = "preview"
    THUMBNAIL = "thumbnail"


# Longest side and most bytes. A result shows one preview and a thumbnail of each photo over a slow link.
_LIMITS = {Size.PREVIEW: (900, 120_000), Size.THUMBNAIL: (128, 5_000)}


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def small_copies(image: Image.Image) -> dict[Size, bytes]:
    """JPEGs without metadata."""
    return {size: _jpeg_within(image, *limits) for size, limits in _LIMITS.items()}


class PhotoStore:
    """Change it only inside a write transaction, so that a delete cannot race a visit that adds a photo."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def path(self, sha256: str, size: Size = Size.ORIGINAL) -> Path:
        return self.folder / sha256[:2] / (sha256 if size is Size.ORIGINAL else f"{sha256}.{size}.jpg")

    def put(self, sha256: str, files: dict[Size, bytes]) -> None:
        """When this returns, the files outlast a power cut."""
        folder = self.path(sha256).parent
        _make_folder(folder)
        for size, content in files.items():
            if not (path := self.path(sha256, size)).exists():
                write_whole(path, content)
        _sync_names(folder)

    def remove(self, sha256: str) -> None:
        for size in Size:
            self.path(sha256, size).unlink(missing_ok=True)


def _jpeg_within(image: Image.Image, side: int, most_bytes: int) -> bytes:
    encoded = io.BytesIO()
    _fit_within(image, side).save(encoded, "JPEG", quality=72)
    return (
        encoded.getvalue() if encoded.tell() <= most_bytes else _jpeg_within(image, side * 4 // 5, most_bytes)
    )


def _fit_within(image: Image.Image, side: int) -> Image.Image:
    """OpenCV's interpolation takes a fifth of Pillow's time, but is smooth only down to half the size."""
    scale = side / max(image.size)
    if scale >= 1:
        return image
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    return Image.fromarray(cv2.resize(np.asarray(image.reduce(int(1 / scale))), size))


def _make_folder(folder: Path) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        _sync_names(folder.parent)


def _sync_names(folder: Path) -> None:
    """Syncing a file does not sync its name. Windows cannot open a folder for this."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
