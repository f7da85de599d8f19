"""Bombs and oversized requests are refused at once, and large photos take turns."""

import io
import struct
import zlib
from concurrent.futures import ThreadPoolExecutor
from resource import RLIMIT_DATA

import pytest
from PIL import ExifTags, Image

from tests.clinic.scripted import photo
from tests.faults.processes import cpu_seconds, megabytes
from tests.faults.receipts import VISITS, Receipts


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def blank_png(width, height):
    """A real one, of one bit a pixel: the decoder would fill `width * height` bytes."""

    def chunk(content):
        return struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))

    header = b"IHDR" + struct.pack(">II5B", width, height, 1, 0, 0, 0, 0)
    rows = b"IDAT" + zlib.compress(bytes(height * (1 + (width + 7) // 8)), 1)
    return b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, (header, rows, b"IEND")))


def rewritten(content, marker, offset, new):
    place = content.index(marker) + offset
    return content[:place] + new + content[place + len(new) :]


def tiff_claiming(mode, side):
    content, tag = saved(Image.new(mode, (64, 64)), "TIFF"), ExifTags.Base
    for changed in (tag.ImageWidth, tag.ImageLength, tag.RowsPerStrip):
        content = rewritten(content, struct.pack("<HHI", changed, 4, 1), 8, struct.pack("<I", side))
    return content


def bombs():
    small, too_many = Image.new("RGB", (64, 64)), "100 megapixels"
    webp = saved(small, "WEBP", lossless=True)
    return [
        (blank_png(20_000, 20_000), too_many),
        (blank_png(11_000, 11_000), too_many),
        (blank_png(1, 20_000_000), "65,535 pixels long"),
        (rewritten(saved(small, "JPEG"), b"\xff\xc0", 5, struct.pack(">HH", 12_000, 12_000)), too_many),
        (rewritten(webp, b"VP8L", 9, struct.pack("<I", 11_999 << 14 | 11_999)), too_many),
        (rewritten(saved(small, "HEIF"), b"ispe", 8, struct.pack(">II", 12_000, 12_000)), too_many),
        (tiff_claiming("RGB", 12_000), too_many),
        (tiff_claiming("F", 10_000), "300 MB at once"),
        (bytes(50_000_001), "larger than 50 MB"),
    ]


def endless_upload():
    yield b'--x\r\nContent-Disposition: form-data; name="photo"; filename="a.jpg"\r\n\r\n'
    yield from [bytes(1_000_000)] * 60


def test_bombs_and_oversized_requests_cost_under_a_second_and_little_memory(start):
    """The second is the server's processor time, which a loaded machine does not stretch."""
    server, receipts = start(), Receipts()
    form = {"Content-Type": "multipart/form-data; boundary=x"}
    requests = [
        *((VISITS, {"files": {"photo": bomb}}, 422, cause) for bomb, cause in bombs()),
        ("/api/v1/diagnose", {"content": endless_upload(), "headers": form}, 413, "51 MB"),
        (
            VISITS,
            {"content": [bytes(10**6)] * 201, "headers": form | {"Content-Length": "201000000"}},
            413,
            "200 MB",
        ),
        ("/sign-in", {"data": {"name": "x" * 2_000_000}}, 413, "1 MB"),
        ("/gradio_api/component_server/", {"json": {"data": "x" * 2_000_000}}, 413, "1 MB"),
    ]
    with server.client() as client:
        receipts.send(client, photo())
        at_rest = megabytes(server.pid)
        server.limit(RLIMIT_DATA, round(megabytes(server.pid, "VmData") + 300) * 10**6)
        for path, request, status, cause in requests:
            before = cpu_seconds(server.pid)
            answer = client.post(path, **request)
            assert (answer.status_code, cause in answer.text) == (status, True), answer.text
            assert cpu_seconds(server.pid) - before < 1, cause
        assert megabytes(server.pid) - at_rest < 100
        assert receipts.send(client, photo()).status_code == 201
        receipts.assert_kept(client)
    assert "unexpected error" not in server.log


@pytest.mark.parametrize(
    ("kind", "mode", "options", "bytes_per_pixel"),
    [
        ("PNG", "RGBA", {"compress_level": 1}, 4),
        ("PNG", "I;16", {"compress_level": 1}, 2),
        ("WEBP", "RGB", {"method": 0}, 7),
    ],
)
def test_large_photos_sent_at_once_take_the_memory_of_one(start, kind, mode, options, bytes_per_pixel):
    content = saved(Image.new(mode, (8000, 6000)), kind, **options)
    server = start()
    with server.client() as client, ThreadPoolExecutor(4) as officers:
        client.post(VISITS, files={"photo": photo()}).raise_for_status()
        at_rest = megabytes(server.pid, "VmRSS")
        # A photo that fails near its end must give its memory back too.
        photos = [content[: len(content) * 9 // 10], content] * 2
        answers = officers.map(lambda each: client.post("/api/v1/diagnose", files={"photo": each}), photos)
        assert [answer.status_code for answer in answers] == [422, 200] * 2
    assert megabytes(server.pid, "VmRSS") - at_rest < 130, "the memory was not given back"
    assert megabytes(server.pid) - at_rest < 48 * bytes_per_pixel + 130
