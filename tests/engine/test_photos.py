import io
import itertools
import struct
import zlib
from contextlib import suppress
from datetime import datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

from engine.negatives import as_positive
from engine.photos import MAX_BYTES, PhotoError, find_photos, read_photo
from tests.made_up_sets import STORED_AS

GREEN, RED = (40, 160, 40), (220, 30, 30)


def marked(width=96, height=64):
    """Green, with a red top left corner."""
    image = Image.new("RGB", (width, height), GREEN)
    image.paste(RED, (0, 0, width // 3, height // 3))
    return image


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def assert_upright(photo, size=(96, 64)):
    assert (photo.width, photo.height) == size
    assert photo.image.mode == "RGB"
    width, height = photo.image.size
    assert width / height == pytest.approx(size[0] / size[1], rel=0.01)
    assert photo.image.getpixel((4, 4)) == pytest.approx(RED, abs=20)
    assert photo.image.getpixel((width - 4, height - 4)) == pytest.approx(GREEN, abs=20)


@pytest.mark.parametrize(
    ("kind", "mode"),
    [
        *((kind, "RGB") for kind in ("JPEG", "PNG", "WEBP", "HEIF", "TIFF")),
        *[("JPEG", "CMYK"), ("TIFF", "CMYK"), ("PNG", "RGBA"), ("WEBP", "RGBA"), ("PNG", "P")],
    ],
)
def test_formats_and_modes_read_alike_under_any_name(kind, mode, tmp_path):
    path = tmp_path / "LEAF.Dat"
    path.write_bytes(saved(marked().convert(mode, palette=Image.Palette.ADAPTIVE), kind))
    assert_upright(read_photo(path))


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "HEIF"])
@pytest.mark.parametrize("orientation", STORED_AS)
def test_photos_come_out_upright(kind, orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    assert_upright(read_photo(saved(marked().transpose(STORED_AS[orientation]), kind, exif=exif.tobytes())))


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_large_photo_is_reduced_but_keeps_its_full_size(kind):
    photo = read_photo(saved(marked(4032, 3024), kind))
    assert_upright(photo, (4032, 3024))
    assert photo.image.width == 1008


@pytest.mark.parametrize("kind", ["PNG", "TIFF"])
def test_sixteen_bit_grey_is_scaled_not_clipped(kind):
    image = Image.fromarray(np.full((8, 8), 0x8000, np.uint16))
    assert read_photo(saved(image, kind)).image.getpixel((0, 0)) == (128, 128, 128)


@pytest.mark.parametrize(("kind", "options"), [("PNG", {"compress_level": 1}), ("WEBP", {"method": 0})])
def test_a_very_large_photo_keeps_its_colours_transparency_and_orientation(kind, options):
    image, exif = marked(5003, 3301).convert("RGBA"), Image.Exif()
    image.paste((0, 0, 0, 0), (4000, 0, 5003, 3000))
    exif[ExifTags.Base.Orientation] = 3
    photo = read_photo(saved(image.transpose(STORED_AS[3]), kind, exif=exif, **options))
    assert_upright(photo, (5003, 3301))
    pixels = np.asarray(photo.image)
    assert (pixels[:590, 810:] == 255).all()
    assert np.abs(pixels[:, 400:700] - np.array(GREEN)).max() < 20


def test_transparency_becomes_white():
    assert read_photo(saved(Image.new("LA", (8, 8)), "PNG")).image.getpixel((0, 0)) == (255, 255, 255)


def with_tags(exif_tags=None, gps_tags=None):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update(exif_tags or {})
    exif.get_ifd(ExifTags.IFD.GPSInfo).update(gps_tags or {})
    return read_photo(saved(marked(), "JPEG", exif=exif))


def test_date_and_position_are_data_and_leave_the_image():
    photo = with_tags(
        {ExifTags.Base.DateTimeOriginal: "2026:05:04 10:20:30", ExifTags.Base.OffsetTimeOriginal: "+03:00"},
        {1: "S", 2: (1.0, 30.0, 0.0), 3: "W", 4: (36.0, 45.0, 36.0)},
    )
    assert photo.taken_at.replace(tzinfo=None) == datetime(2026, 5, 4, 10, 20, 30)
    assert photo.taken_at.utcoffset() == timedelta(hours=3)
    assert photo.position == pytest.approx((-1.5, -36.76))
    assert b"Exif" not in saved(photo.image, "JPEG")


def test_placeholder_date_and_position_are_absent():
    zeros = (0.0, 0.0, 0.0)
    photo = with_tags(
        {ExifTags.Base.DateTimeOriginal: "0000:00:00 00:00:00"}, {1: "N", 2: zeros, 3: "E", 4: zeros}
    )
    assert (photo.taken_at, photo.position) == (None, None)


def test_a_real_iphone_photo(real_data):
    photo = read_photo(real_data / "phone" / "IMG_5195.HEIC")
    assert photo.width * photo.height > 5_000_000
    assert photo.taken_at.year > 2015
    assert photo.position is not None


def png_claiming(width, height):
    data = bytearray(saved(marked(), "PNG"))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


NOISE = Image.fromarray(np.random.default_rng(0).integers(0, 256, (64, 64, 3), np.uint8))
FILES = {kind: saved(NOISE, kind) for kind in ("JPEG", "PNG", "WEBP", "HEIF", "TIFF")}
REFUSED = {
    "empty": (b"", "empty"),
    "text": (b"not a photo", "not a JPEG"),
    "gif": (saved(marked(), "GIF"), "not a JPEG"),
    "heavy": (bytes(MAX_BYTES + 1), "50 MB"),
    "wide": (png_claiming(10_001, 10_000), "100 megapixels"),
    "bomb": (png_claiming(60_000, 60_000), "100 megapixels"),
    **{f"half a {kind}": (data[: len(data) // 2], "damaged") for kind, data in FILES.items()},
}


@pytest.mark.parametrize("case", REFUSED)
def test_bad_files_get_a_one_line_reason(case):
    data, reason = REFUSED[case]
    with pytest.raises(PhotoError, match=reason) as error:
        read_photo(data)
    assert "\n" not in str(error.value)


def test_a_missing_file_gets_a_reason(tmp_path):
    with pytest.raises(PhotoError, match="No such file"):
        read_photo(tmp_path / "gone.jpg")


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", FILES)
@given(changes=st.dictionaries(st.integers(0, 400), st.integers(0, 255), min_size=1, max_size=4))
def test_corrupted_files_give_a_photo_or_a_reason(kind, changes):
    data = bytearray(FILES[kind])
    for place, value in changes.items():
        data[place] = value
    try:
        assert read_photo(bytes(data)).image.mode == "RGB"
    except PhotoError as error:
        assert "\n" not in str(error)


def with_tag_typed(tag, kind):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 1
    exif[ExifTags.IFD.Exif] = {ExifTags.Base.DateTimeOriginal: "2025:03:04 10:00:00"}
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitudeRef: "N"}
    content = exif.tobytes()
    place = content.index(struct.pack(">H", tag)) + 2
    return saved(marked(), "JPEG", exif=content[:place] + struct.pack(">HL", *kind) + content[place + 6 :])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_tag_of_the_wrong_type_or_length_is_no_crash():
    for kind in itertools.product(range(19), (0, 1)):
        for tag in (ExifTags.IFD.Exif, ExifTags.IFD.GPSInfo):
            assert_upright(read_photo(with_tag_typed(tag, kind)))
        with suppress(PhotoError):
            assert read_photo(with_tag_typed(ExifTags.Base.Orientation, kind)).image.mode == "RGB"


def test_folders_are_searched_in_any_letter_case(tmp_path):
    for name in ("b.JPG", "deep/a.heic", "notes.txt", "._b.JPG", ".trash/c.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert [path.name for path in find_photos(tmp_path)] == ["b.JPG", "a.heic"]


@pytest.mark.parametrize("background", [(255, 255, 255), (0, 0, 0), (20, 90, 220), (150, 140, 160)])
def test_only_a_negative_is_inverted(background):
    image = np.full((64, 64, 3), background, np.uint8)
    image[16:48, 16:48] = (70, 140, 50)
    assert as_positive(image)[1] is False
    restored, inverted = as_positive(255 - image)
    if background[2] <= background[1]:  # a blue ground is yellow in the negative, which passes for foliage
        assert inverted
        assert restored[32, 32].tolist() == [70, 140, 50]
