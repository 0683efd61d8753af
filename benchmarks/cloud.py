"""One visitor on a host like Community Cloud, from an empty cache: the server's memory on each page. Linux only."""

import re
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

from playwright.sync_api import Page, expect, sync_playwright

from benchmarks import faces
from benchmarks.browser import PHONE, Server, as_community_cloud, keep_to_loopback, launch
from benchmarks.common import arguments, table

_PER_CLASS = 15


def visit(page: Page, url: str, data: Path, scratch: Path) -> Iterator[str]:
    varieties = scratch / "varieties"
    with ZipFile(varieties.with_suffix(".zip"), "w") as archive:
        for variety in sorted((data / "grapevine").glob("*/"))[:4]:
            for photo in faces.photos(variety)[:_PER_CLASS]:
                archive.write(photo, f"{variety.name}/{photo.name}")
        archive.extractall(varieties)
    page.goto(url)
    expect(page.get_by_text("Knows")).to_be_visible()
    page.wait_for_timeout(3000)
    expect(page.locator("[data-poll]")).to_have_count(0)
    page.wait_for_timeout(3000)
    yield "Start, and fetch the backbone"
    strangers = faces.photos(data / "other_people")[::10][:20]
    faces.hand(page, "Gallery", strangers[:1])
    expect(page.locator(".answer")).to_be_visible()
    yield "Identify"
    page.get_by_text("Why this answer").tap()
    expect(page.get_by_text("What each method says")).to_be_visible()
    page.goto(f"{url}/many")
    faces.hand(page, "Choose photos", strangers)
    expect(page.locator(".batch tbody tr")).to_have_count(len(strangers))
    yield "Why, and 20 photos at once"
    page.goto(f"{url}/measure")
    faces.compare_on(page, varieties)
    yield "Measure and compare 60 photos"
    page.goto(f"{url}/train")
    page.get_by_role("button", name="Train the model").tap()
    expect(page.get_by_text("is ready")).to_be_visible()
    yield "Train on them"


def watched(server: Server, steps: Iterator[str]) -> Iterator[list[object]]:
    """Each step with its peaks, sampled every 20 ms. The system can take back what is mapped from libraries' files."""
    samples: list[list[int]] = []

    def sample() -> None:
        with suppress(OSError, IndexError):  # until the server ends
            while True:
                status = Path(f"/proc/{server.pid}/status").read_text()
                samples.append([int(re.findall(rf"{name}:\s*(\d+)", status)[0]) for name in ("RssAnon", "VmRSS")])
                time.sleep(0.02)

    threading.Thread(target=sample, daemon=True).start()
    for step in steps:
        peaks = [round(max(each) * 1024 / 1e6) for each in zip(*samples, strict=True)]
        samples.clear()
        yield [step, *peaks]


def secrets_in(folder: Path) -> Path:
    (folder / "secrets.toml").write_text("LEAFAPP_MEMORY_MB = 690")
    return folder / "secrets.toml"


def main() -> None:
    data, _ = arguments(__doc__, ["memory"])
    expect.set_options(timeout=900_000)
    with (
        tempfile.TemporaryDirectory() as scratch,
        as_community_cloud(f"--secrets.files={secrets_in(Path(scratch))}", LEAFAPP_CACHE=scratch) as server,
        sync_playwright() as playwright,
        launch(playwright) as browser,
    ):
        context = browser.new_context(**PHONE, locale="en-GB")
        context.set_default_timeout(900_000)
        keep_to_loopback(context)
        steps = visit(context.new_page(), server.url, data, Path(scratch))
        table(["Step", "Peak, MB", "With libraries' files"], watched(server, steps))


if __name__ == "__main__":
    main()
