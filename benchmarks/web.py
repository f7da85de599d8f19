"""One officer, through the API and the page of a real server: `python -m benchmarks.web`."""

import statistics
import tempfile
import time
from itertools import cycle
from pathlib import Path

from playwright.sync_api import Page

from benchmarks.large_photos import as_from_a_phone
from benchmarks.serving import Server, post, serving, show
from benchmarks.speed import USUAL, photo_files
from benchmarks.timing import median_ms
from tests.webapp.serving import PHONE, browsing, chromium

RUNS = 10


def time_api(server: Server, path: str, photos: list[bytes]) -> float:
    endless = cycle(photos)
    return median_ms(lambda: post(server, path, next(endless)).json(), 3 * RUNS)


def time_page(page: Page, photo: Path) -> float:
    """From choosing the file, so that the browser's shrinking counts, to the verdict and its picture."""
    page.goto("/")
    chooser = page.get_by_label("Choose photos")
    chooser.wait_for(state="attached")
    started = time.perf_counter()
    chooser.set_input_files(photo)
    page.get_by_role("button", name="Diagnose").dispatch_event("click")
    page.wait_for_function(
        "document.querySelector('.verdict') && document.querySelector('figure img')?.naturalWidth"
    )
    return 1000 * (time.perf_counter() - started)


def main() -> None:
    small = photo_files()[USUAL][:RUNS]
    large = list(map(as_from_a_phone, small))
    print(
        f"One officer, in medians. The 12 MP JPEGs average {statistics.mean(map(len, large)) / 10**6:.1f} MB"
    )
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder, "home")) as server:
        for path in ("/diagnose", "/visits"):
            usual, phone = time_api(server, path, small), time_api(server, path, large)
            show(f"POST {path}, {USUAL}", f"{usual:.0f} ms")
            show(
                f"POST {path}, 12 MP JPEG",
                f"{phone:.0f} ms, {phone / usual:.1f} times",
                "≤ 3 times",
                phone <= 3 * usual,
            )
        files = [Path(folder, f"{number}.jpg") for number in range(RUNS)]
        for file, photo in zip(files, large, strict=True):
            file.write_bytes(photo)
        with chromium() as browser, browsing(browser, f"http://127.0.0.1:{server.port}", **PHONE) as page:
            taken = statistics.median(time_page(page, file) for file in files)
        show("Page, 12 MP JPEG to result", f"{taken:.0f} ms", "≤ 1 s", taken <= 1000)


if __name__ == "__main__":
    main()
