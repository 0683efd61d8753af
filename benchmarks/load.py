"""A server on loopback under load: many phones at once, fair shares, progress bars; and what shrinking changes."""

import argparse
import base64
import io
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from zipfile import ZipFile

import numpy as np
import psutil
from playwright.sync_api import Browser, Page, Request, expect, sync_playwright

import leafapp
from benchmarks.browser import PHONE, Server, choose, launch, serving
from benchmarks.common import table
from benchmarks.phones import PATIENCE_SECONDS, Phone
from leafapp.datasets import samples
from leafapp.images import synthetic
from leafapp.images.pixels import encode, resize
from leafapp.parallel import cores, one_thread_per_photo
from leafapp.records import Share
from shipping import sets

PARTS = ("phones", "fairness", "shrinking")
KINDS = list(synthetic.KINDS)
OPEN_BARS = 3
POLLS = 60
TRAININGS = 3  # each by a new visitor, whose work the server then keeps for two hours


def visit(browser: Browser, url: str) -> Page:
    page = browser.new_context(**PHONE, locale="en-GB").new_page()
    page.set_default_timeout(1000 * PATIENCE_SECONDS)
    page.goto(url)
    return page


def bring_zip(browser: Browser, server: Server, photos: int, first_seed: int) -> Page:
    """A visitor whose zip is being read."""
    page, archive = visit(browser, f"{server.url}/train"), io.BytesIO()
    with ZipFile(archive, "w") as files:
        for photo in samples.drawn_set(photos // len(KINDS), first_seed):
            files.writestr(photo.name, photo.read())
    choose(page, "Choose a zip", {"set.zip": archive.getvalue()})
    page.get_by_role("button", name=f"Add these {photos} photos").tap()
    return page


def train(page: Page) -> None:
    page.get_by_role("button", name="Train the model").tap()


def is_trained(page: Page) -> bool:
    return page.get_by_text("my-leaves is ready").is_visible()


def cpu_seconds(server: Server) -> float:
    return float(sum(psutil.Process(server.pid).cpu_times()[:2]))


@contextmanager
def watching_memory(server: Server) -> Iterator[list[float]]:
    """Megabytes, five times a second."""
    seen, ended = [0.0], threading.Event()

    def watch() -> None:
        while not ended.wait(0.2):
            seen.append(psutil.Process(server.pid).memory_info().rss / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield seen
    finally:
        ended.set()


def phone_photo(kind: str, seed: int) -> bytes:
    """As the page sends it: 720 by 960 pixels."""
    return encode(resize(synthetic.draw(kind, seed).photo, 960, 960)[:, 120:-120], quality=95)


def rounds(browser: Browser, server: Server, count: int, repeats: int) -> Iterator[Sequence[object]]:
    """A phone's file name and kind of leaf change every round, so another's answer or a stale one would not pass."""
    phones = [Phone(server.port, "practice") for _ in range(count)]
    for index, kind in enumerate(KINDS):  # so that the largest model and its second opinion are in memory too
        phones[0].request("/api/identify", phone_photo(kind, index), model="tropical")
    trainer, trainings = None, 0
    for number in range(repeats):
        if trainer is None or (trainings < TRAININGS and is_trained(trainer)):
            trainer, trainings = bring_zip(browser, server, 40, 100 * trainings), trainings + 1
            train(trainer)
        way = Phone.by_api if number % 3 == 1 else Phone.by_page
        sent = [(f"{number}-{index}.jpg", KINDS[(index + number) % len(KINDS)]) for index in range(count)]
        photos = [phone_photo(kind, 5000 + number * count + index) for index, (_, kind) in enumerate(sent)]
        retries, began, cpu = sum(phone.retries for phone in phones), time.perf_counter(), cpu_seconds(server)
        with watching_memory(server) as megabytes, ThreadPoolExecutor(count) as pool:
            answers = list(pool.map(way, phones, [name for name, _ in sent], photos))
        yield (
            number + 1,
            "`api/identify`" if way is Phone.by_api else "the page",
            f"{sum(answer == own for answer, own in zip(answers, sent, strict=True))} of {count}",
            sum(phone.retries for phone in phones) - retries,
            f"{time.perf_counter() - began:.0f}",
            f"{cpu_seconds(server) - cpu:.0f}",
            f"{max(megabytes):.0f}",
        )
    assert trainer is not None
    expect(trainer.get_by_text("my-leaves is ready")).to_be_visible()
    for phone in phones:
        phone.close()


def fairness(browser: Browser, server: Server) -> Iterator[Sequence[object]]:
    """The same two tasks on an idle server, and while another visitor's 600 photos are read."""

    def many(seed: int) -> None:
        page = visit(browser, f"{server.url}/many?model=practice")
        choose(page, "Choose photos", {f"{n}.jpg": phone_photo(KINDS[0], seed + n) for n in range(10)})
        expect(page.locator(".batch tbody tr")).to_have_count(10)

    def small_training(seed: int) -> None:
        train(page := bring_zip(browser, server, 12, seed))
        expect(page.get_by_text("my-leaves is ready")).to_be_visible()

    def seconds(task: Callable[[], None]) -> float:
        began = time.perf_counter()
        task()
        return time.perf_counter() - began

    tasks = {"Many photos, 10": many, "Train, 12 photos": small_training}
    alone = [seconds(partial(task, 7000)) for task in tasks.values()]
    large, polls = bring_zip(browser, server, 600, 0), list[Request]()
    large.on("request", lambda request: polls.append(request) if "/project/sync" in request.url else None)
    train(large)
    for (title, task), before in zip(tasks.items(), alone, strict=True):
        beside = seconds(partial(task, 8000))
        yield title, f"{before:.0f} s alone, {beside:.0f} s beside the zip ({beside / before:.1f} times)"
    assert not is_trained(large)
    polls.clear()
    large.wait_for_timeout(20_000)
    yield from bars(server, large, polls[-1], len(polls) / 20)


def bars(server: Server, page: Page, poll: Request, per_second: float) -> Iterator[Sequence[object]]:
    """What open bars take from the cores is what they take from the throughput. The Train page's is the costly one."""
    phone, body = Phone(server.port, "practice"), poll.post_data_buffer
    phone.token = poll.headers["x-leafapp-visitor"]
    page.close()
    before = _thread_seconds(server)
    time.sleep(10)
    # The threads that are busy with no bar open are those that read the zip. The first thread is the event loop.
    readers = {thread for thread, seconds in _thread_seconds(server).items() if seconds - before.get(thread, 0) > 0.2}
    readers.discard(server.pid)
    for title, ask, rate in (
        ("Train page's, 600 photos", partial(phone.request, "/api/project/sync", body), per_second),
    ):
        before = _thread_seconds(server)
        for _ in range(POLLS):
            ask()
        after = _thread_seconds(server)
        each = sum(after[thread] - before.get(thread, 0) for thread in after.keys() - readers) / POLLS
        share = OPEN_BARS * rate * each / cores()
        yield f"{OPEN_BARS} bars: {title}", f"{1000 * each:.1f} ms a poll, {share:.1%} of the cores"
    phone.close()


def _thread_seconds(server: Server) -> dict[int, float]:
    return {thread.id: thread.user_time + thread.system_time for thread in psutil.Process(server.pid).threads()}


def shrinking(browser: Browser, server: Server, data: Path) -> Iterator[Sequence[object]]:
    """The page's own shrinking code, on photos enlarged to a phone's 12 megapixels."""
    page = visit(browser, f"{server.url}/api/models")
    shrink = """async (address) => {
      const small = await (await import("/browser/decoding.js")).shrink(await (await fetch(address)).blob());
      return btoa(Array.from(new Uint8Array(await small.arrayBuffer()), (byte) => String.fromCharCode(byte)).join(""));
    }"""
    for model, files in (
        ("tropical", sets.photos(data / "other_species")[::4] + sorted(data.glob("samples/tropical*"))),
        ("grapevine", sorted(data.glob("samples/grapevine*"))),
    ):
        changed = []
        for file in files:
            photo = sets.read(file)
            scale = 4000 / max(photo.shape)
            large = encode(resize(photo, round(photo.shape[1] * scale), round(photo.shape[0] * scale)), quality=92)
            sent = page.evaluate(shrink, "data:image/jpeg;base64," + base64.b64encode(large).decode())
            whole, small = leafapp.identify([large, base64.b64decode(sent)], model)
            if whole.label:
                changed.append(not small.candidates or small.candidates[0].label != whole.label)
        yield f"`{model}`", len(files), Share.true(np.array(changed))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="the public photo sets")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--phones", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=24)
    given = parser.parse_args()
    one_thread_per_photo()
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    for part in given.only:
        with serving() as running, sync_playwright() as playwright, launch(playwright) as chromium:
            if part == "phones":
                columns = ["Round", "Through", "Own right answer", "Retries", "Seconds", "CPU seconds", "Peak MB"]
                table(columns, rounds(chromium, running, given.phones, given.rounds))
            elif part == "fairness":
                table(["What", "Cost"], fairness(chromium, running))
            else:
                columns = ["Model", "Photos", "First candidate changed, of those `identified`"]
                table(columns, shrinking(chromium, running, given.data))
