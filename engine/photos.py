"""The one photo reader: any supported file in, an upright RGB image and its facts out."""

import io
import math
import os
import threading
import warnings
from collections.abc import Iterator
from contextlib import closing, nullcontext
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageOps, TiffImagePlugin, UnidentifiedImageError

from engine.errors import InputError

MAX_BYTES = 50_000_000
MAX_PIXELS = 100_000_000
MAX_SIDE = 65_535
# Nothing downstream looks at more, and JPEG decodes several times faster at a reduced size.
WORKING_SIDE = 1000
PHOTO_SUFFIXES = frozenset({".jpg", ".jpeg", ".jfif", ".png", ".webp", ".heic", ".heif", ".tif", ".tiff"})

_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "TIFF")
_SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)
# Decoding takes up to 10 bytes a pixel, so larger photos take turns.
_ORDINARY_PIXELS = 16_000_000
_one_large_photo = threading.Lock()
_MAX_PIECE_BYTES = 3 * MAX_PIXELS
_HEIC_SAMPLES_PER_PIXEL = {420: 1.5, 422: 2, 444: 3}
_BAND_PIXELS = 4_000_000
_DAMAGE = (OSError, ValueError, TypeError, LookupError, SyntaxError, EOFError, RuntimeError)

pillow_heif.register_heif_opener(thumbnails=False)
# Pillow warns above this size, and refuses twice as much before any decoder reserves memory.
Image.MAX_IMAGE_PIXELS = MAX_PIXELS // 2
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
# Blocks of up to 32 MB, once freed, may stay with the thread that decoded them. Larger ones go back.
Image.core.set_block_size(64 * 2**20)


class PhotoError(InputError):
    """A file that cannot be read as a photo."""


@dataclass(frozen=True)
class Photo:
    name: str
    image: Image.Image  # upright RGB without metadata; large photos are reduced
    width: int  # of the upright photo at full size
    height: int
    taken_at: datetime | None = None  # naive unless the camera wrote its UTC offset
    position: tuple[float, float] | None = None  # latitude, longitude


def read_photo(source: str | os.PathLike[str] | bytes, name: str | None = None) -> Photo:
    """Decode a file or its bytes, whatever its extension says. Raises PhotoError."""
    if not isinstance(source, bytes):
        return read_photo(read_file(Path(source)), name or os.fspath(source))
    if not source:
        raise PhotoError("the file is empty")
    if len(source) > MAX_BYTES:
        raise PhotoError(f"the file is larger than {MAX_BYTES // 10**6} MB")
    try:
        return _decode(source, name or "photo")
    except PhotoError:
        raise
    except UnidentifiedImageError:
        raise PhotoError("the file is not a JPEG, PNG, WebP, HEIC or TIFF photo, or is damaged") from None
    except Image.DecompressionBombError:
        raise PhotoError(f"the photo has more than {MAX_PIXELS // 10**6} megapixels") from None
    except _DAMAGE as error:
        raise PhotoError(f"the photo is damaged or cut short ({' '.join(str(error).split())})") from None


def find_photos(folder: Path) -> Iterator[Path]:
    """Files with a photo's extension in a folder and its sub-folders, in name order, hidden ones aside."""
    for path in sorted(folder.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() in PHOTO_SUFFIXES and not hidden and path.is_file():
            yield path


def read_file(path: Path, most: int = MAX_BYTES + 1) -> bytes:
    """By default, just enough to tell that it is too large."""
    try:
        with path.open("rb") as file:
            return file.read(most)
    except OSError as error:
        raise PhotoError(f"the file cannot be opened ({error.strerror})") from None


def _decode(data: bytes, name: str) -> Photo:
    image = Image.open(io.BytesIO(data), formats=_FORMATS)
    width, height = image.size
    piece = _largest_piece_bytes(image)
    _check_limits(width, height, piece)
    large = max(width * height, piece / 4) > _ORDINARY_PIXELS
    # Closing frees the pixels before the next photo's turn, even if an error's traceback keeps the image.
    with _one_large_photo if large else nullcontext(), closing(image):
        small = _to_small_rgb(_load_large_webp(data) if large and image.format == "WEBP" else _load(image))
        # Read after loading: the TIFF and HEIC decoders turn the pixels themselves and drop the tag.
        exif = image.getexif()
        taken_at, position = _taken_at(exif), _position(exif)
    orientation = exif.get(ExifTags.Base.Orientation, 1)
    if orientation in _SIDEWAYS_ORIENTATIONS:
        width, height = height, width
    return Photo(name, _turn_upright(small, orientation), width, height, taken_at, position)


def _check_limits(width: int, height: int, piece_bytes: float) -> None:
    if max(width, height) > MAX_SIDE:
        raise PhotoError(f"the photo is more than {MAX_SIDE:,} pixels long")
    if piece_bytes > _MAX_PIECE_BYTES:
        raise PhotoError(
            f"the photo unpacks to over {_MAX_PIECE_BYTES // 10**6} MB at once; save it as a JPEG"
        )


def _largest_piece_bytes(image: Image.Image) -> float:
    """What the decoder holds at full depth beside the image: a TIFF's tile or strip, or all of a HEIC."""
    width, height = image.size
    if isinstance(image, TiffImagePlugin.TiffImageFile):
        tags, tag = image.tag_v2, ExifTags.Base
        width, height = tags[tag.ImageWidth], tags[tag.ImageLength]  # before any turn
        rows = tags.get(tag.TileLength) or min(tags.get(tag.RowsPerStrip) or height, height)
        bits = tags.get(tag.SamplesPerPixel, 1) * max(tags.get(tag.BitsPerSample, [1]))
        return float(tags.get(tag.TileWidth, width)) * float(rows) * bits / 8
    if image.format == "HEIF":
        samples = _HEIC_SAMPLES_PER_PIXEL.get(image.info.get("chroma", 0), 1) + image.has_transparency_data
        return width * height * samples * math.ceil(image.info["bit_depth"] / 8)
    return 0


def _load(image: Image.Image) -> Image.Image:
    shrink = _shrink_factor(image)
    image.draft("RGB", (max(1, image.width // shrink), max(1, image.height // shrink)))
    image.load()
    return image


def _load_large_webp(data: bytes) -> Image.Image:
    """Pillow's decoder holds three copies of the pixels."""
    import cv2

    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise OSError("the WebP data cannot be decoded")
    return Image.fromarray(cv2.cvtColor(pixels, cv2.COLOR_BGRA2RGBA))


def _shrink_factor(image: Image.Image) -> int:
    return max(1, max(image.size) // WORKING_SIDE)


def _to_small_rgb(image: Image.Image) -> Image.Image:
    """Converts in bands, so that a large photo is never held twice."""
    shrink = _shrink_factor(image)
    if image.mode == "RGB" and not image.has_transparency_data:
        return image.reduce(shrink)
    small = Image.new("RGB", (math.ceil(image.width / shrink), math.ceil(image.height / shrink)))
    rows = shrink * math.ceil(_BAND_PIXELS / image.width / shrink)
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        small.paste(_reduce_on_white(band, shrink), (0, top // shrink))
    return small


def _reduce_on_white(image: Image.Image, shrink: int) -> Image.Image:
    if image.mode.startswith("I") or image.mode == "F":
        image = _to_eight_bits(image)
    if not image.has_transparency_data:
        return image.convert("RGB").reduce(shrink)
    image = image.convert("RGBA").reduce(shrink)
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")


def _turn_upright(image: Image.Image, orientation: int) -> Image.Image:
    """Pillow rewrites all EXIF when it turns a photo, and fails on tags that cameras get wrong."""
    image.info.clear()
    image.getexif()[ExifTags.Base.Orientation] = orientation
    ImageOps.exif_transpose(image, in_place=True)
    return image


def _to_eight_bits(image: Image.Image) -> Image.Image:
    """Pillow's own conversion clips deep grey images instead of scaling them."""
    values = np.asarray(image)
    scaled = np.nan_to_num(values) * 255 if image.mode == "F" else values >> 8
    return Image.fromarray(scaled.clip(0, 255).astype(np.uint8))


def _side_tags(exif: Image.Exif, group: ExifTags.IFD) -> dict[int, Any]:
    """A damaged date or position is no reason to refuse the photo."""
    try:
        return exif.get_ifd(group)
    except _DAMAGE:
        return {}


def _taken_at(exif: Image.Exif) -> datetime | None:
    tags = _side_tags(exif, ExifTags.IFD.Exif)
    stamp = str(tags.get(ExifTags.Base.DateTimeOriginal, "")).strip("\0 ")
    offset = str(tags.get(ExifTags.Base.OffsetTimeOriginal, "")).strip("\0 :")
    try:
        return datetime.strptime(stamp + offset, "%Y:%m:%d %H:%M:%S" + ("%z" if offset else ""))
    except ValueError:
        return None


def _position(exif: Image.Exif) -> tuple[float, float] | None:
    tags, gps = _side_tags(exif, ExifTags.IFD.GPSInfo), ExifTags.GPS
    try:
        latitude = _degrees(tags[gps.GPSLatitude], tags[gps.GPSLatitudeRef])
        longitude = _degrees(tags[gps.GPSLongitude], tags[gps.GPSLongitudeRef])
    except (KeyError, TypeError, ValueError, ZeroDivisionError):
        return None
    # Phones without a fix write zeros, or zero over zero.
    plausible = abs(latitude) <= 90 and abs(longitude) <= 180 and (latitude, longitude) != (0, 0)
    return (latitude, longitude) if plausible else None


def _degrees(parts: tuple[float, float, float], hemisphere: str) -> float:
    degrees, minutes, seconds = map(float, parts)
    return math.copysign(degrees + minutes / 60 + seconds / 3600, -1 if hemisphere[:1] in ("S", "W") else 1)
