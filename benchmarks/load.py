"""Twenty phones at once against a server on loopback, while another visitor trains; and what shrinking changes."""

import base64
import io
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import psutil
from leafapp.model.analysis import Analysis
from playwright.sync_api import Browser, Page, expect, sync_playwright

import leafapp
from benchmarks.browser import PHONE, Server, choose, launch, serving, upload
from benchmarks.common import arguments, table
from leafapp.model.identification import Answer, judge
from leafapp.model.model import Model
from leafapp.parallel import in_order
from leafapp.photos import drawing, samples
from leafapp.photos.reading import WORKING_SIDE
from leafapp.pixels import encode, resize
from leafapp.records import Share
from leafapp.ui.page import ASSETS
from shipping import sets

PHONES = 20
ROUNDS = 15
KINDS = list(drawing.KINDS)


def visit(browser: Browser, url: str) -> Page:
    page = browser.new_context(**PHONE, locale="en-GB").new_page()
    page.set_default_timeout(180_000)
    page.goto(url)
    page.locator("label.button").first.wait_for()
    return page


def ready_to_train(browser: Browser, server: Server, per_class: int) -> Page:
    page, archive = visit(browser, f"{server.url}/train"), io.BytesIO()
    with ZipFile(archive, "w") as files:
        for photo in samples.drawn_set(per_class):
            files.writestr(photo.name, photo.read())
    upload(page, "set.zip", archive.getvalue())
    expect(page.locator(".tiles button")).to_have_count(4 * per_class)
    return page


def rounds(browser: Browser, server: Server) -> Iterator[Sequence[object]]:
    """Each phone's kind of leaf changes every round, so another phone's answer or a stale one would not pass."""
    expect.set_options(timeout=180_000)
    trainers = [ready_to_train(browser, server, per_class) for per_class in (15, 4)]
    phones = [visit(browser, f"{server.url}/?model=practice") for _ in range(PHONES)]
    for number in range(ROUNDS):
        kinds = [KINDS[(index + number) % 4] for index in range(PHONES)]
        drawn = [drawing.draw(kind, 5000 + number * PHONES + index).photo for index, kind in enumerate(kinds)]
        photos = [encode(resize(photo, 1280, 1280)[:, 160:-160]) for photo in drawn]
        if number == 1:
            for page in trainers:
                page.get_by_role("button", name="Train the model").tap()
                page.get_by_role("progressbar").wait_for()
            expect(trainers[1].get_by_text("Waiting for its turn")).to_be_visible()
        training = any(page.get_by_role("progressbar").count() for page in trainers)
        start = time.perf_counter()
        for page, photo in zip(phones, photos, strict=True):
            choose(page, "Take a photo", {"leaf.jpg": photo})
        for page, kind in zip(phones, kinds, strict=True):
            expect(page.locator(".answer .name, .answer .candidate h3").first).to_have_text(kind)
            expect(page.get_by_role("alert")).to_have_count(0)
        megabytes = psutil.Process(server.pid).memory_info().rss / 1e6
        yield (
            (number + 1) * PHONES,
            "yes" if training else "no",
            f"{time.perf_counter() - start:.1f}",
            f"{megabytes:.0f}",
        )
    for page in trainers:
        expect(page.get_by_text("is ready")).to_be_visible()


def shrinking(browser: Browser, data: Path) -> Iterator[Sequence[object]]:
    """The page's own shrinking code, on photos enlarged to a phone's 12 megapixels."""
    page = browser.new_page()
    page.add_script_tag(content=(ASSETS / "picker.js").read_text("utf-8").partition("class Picker")[0])
    shrink = "async ([data, side]) => base64(await shrink(await (await fetch(data)).blob(), side))"
    for model, files in (
        ("tropical", sets.photos(data / "other_people") + sorted(data.glob("samples/tropical*"))),
        ("grapevine", sorted(data.glob("samples/grapevine*"))),
    ):
        chosen = leafapp.load_model(model)

        def pair(file: Path) -> tuple[bytes, bytes]:
            photo = sets.read(file)
            scale = 4000 / max(photo.shape)
            large = encode(resize(photo, round(photo.shape[1] * scale), round(photo.shape[0] * scale)), quality=92)
            address = "data:image/jpeg;base64," + base64.b64encode(large).decode()
            return large, base64.b64decode(page.evaluate(shrink, [address, WORKING_SIDE]))

        def answers(photos: tuple[bytes, bytes], chosen: Model = chosen) -> list[Answer]:
            return [judge(chosen, "hybrid", [Analysis(each)], "") for each in photos]

        named = [(whole, small) for whole, small in in_order(answers, map(pair, files)) if whole.label]
        changed = [not small.candidates or small.candidates[0].label != whole.label for whole, small in named]
        yield f"`{model}`", len(files), Share.true(np.array(changed))


if __name__ == "__main__":
    folder, parts = arguments(__doc__, ["phones", "shrinking"])
    with sync_playwright() as playwright, launch(playwright) as chromium:
        if "shrinking" in parts:
            table(["Model", "Photos", "First candidate changed, of those `identified`"], shrinking(chromium, folder))
        if "phones" in parts:
            with serving() as running:
                table(["Photos so far", "Training too", "Seconds for all 20", "Server MB"], rounds(chromium, running))
