"""Each feature through each face, on a small input and one ten times larger: time on the clock, with start-up.

The baseline is a plain script in a new process, which decodes the same photos and runs the float32 backbone on each.
"""

import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from playwright.sync_api import Browser, Page, Playwright, expect, sync_playwright

import leafapp
from benchmarks import hosting, speed
from benchmarks.browser import PHONE, launch, serving
from benchmarks.common import arguments, table
from shipping.sets import photos, read

_PLAIN_SCRIPT = """
import sys, numpy, onnxruntime
from PIL import Image
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = 1
session = onnxruntime.InferenceSession(sys.argv[1], options)
for path in sys.argv[2:]:
    Image.open(path).convert("RGB")
    session.run(None, {"pixels": numpy.zeros((1, 3, 224, 224), "f")})
"""
_SPECIES = 4
_FEATURES = ("identify", "why", "by-plant", "verify", "accessions", "measure", "compare", "train", "evaluate", "sweep")
Work = Callable[[Path], object]  # on a folder of photos


def lay_out(data: Path, scratch: Path, kind: str, times: int) -> Path:
    """1 or 3 phone photos, 1 or 2 sheets of six leaves, a lot of 3 x 3 phone photos, or a set of 4 x 3 of 500 px.

    Or so many times that.
    """
    folder, vines = scratch / f"{kind}-{times}", photos(data / "grapevine")
    if folder.exists():
        return folder
    count = times * {"photo": 1, "photos": 3, "sheet": 1, "sheets": 2, "lot": 9, "set": 3}[kind]
    if kind == "set":
        species = sorted((data / "tropical").iterdir())[5::9][:_SPECIES]
        made = {f"{each.name}/{photo.name}": photo.read_bytes() for each in species for photo in photos(each)[:count]}
    elif kind == "lot":
        made = {f"{at // 3}/{at}.jpg": speed.phone_photo(read(vine)) for at, vine in enumerate(vines[78:][:count])}
    elif kind.startswith("photo"):
        chosen = photos(data / "tropical_more")[7::41][:count]
        made = {f"{at:02}.jpg": speed.phone_photo(read(each)) for at, each in enumerate(chosen)}
    else:
        made = {f"{seed:02}.jpg": speed.sheet(vines[20 + seed :: 65], seed) for seed in range(count)}
    for name, content in made.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    shutil.make_archive(str(folder), "zip", folder)
    return folder


def python(*words: object) -> None:
    quiet = {"ORT_DISABLE_TELEMETRY": "1"}  # for the plain script
    subprocess.run([sys.executable, *map(str, words)], check=True, capture_output=True, env=os.environ | quiet)


@dataclass
class Faces:
    """The server, the browser and the installed app each start once, when first asked for."""

    scratch: Path
    running: ExitStack

    def __post_init__(self) -> None:
        self._outputs = (self.scratch / f"output-{number}.leafapp" for number in itertools.count())

    def command(self, name: str, *options: str, saves: bool = False) -> Work:
        def work(folder: Path) -> None:
            python("-m", "leafapp", name, folder, *options, *(["--output", next(self._outputs)] if saves else []))

        return work

    def call(self, code: str) -> Work:
        start = "import sys, leafapp; photos, output = sys.argv[1:]"
        return lambda folder: python("-c", f"{start}; {code}", folder, next(self._outputs))

    @cached_property
    def url(self) -> str:
        return self.running.enter_context(serving()).url

    @cached_property
    def playwright(self) -> Playwright:
        return self.running.enter_context(sync_playwright())

    @cached_property
    def browser(self) -> Browser:
        return self.running.enter_context(launch(self.playwright))

    def post(self, folder: Path, url: str = "") -> None:
        def one(photo: Path) -> None:
            urllib.request.urlopen(f"{url or self.url}/api/identify", photo.read_bytes()).close()

        with ThreadPoolExecutor(4) as clients:
            list(clients.map(one, photos(folder)))

    def start_and_post(self, folder: Path) -> None:
        with serving() as server:
            self.post(folder, server.url)

    def page(self, path: str, steps: Callable[[Page, Path], None]) -> Work:
        """On a new phone, with an empty cache."""

        def work(folder: Path) -> None:
            with self.browser.new_context(**PHONE, locale="en-GB") as context:
                page = context.new_page()
                page.goto(self.url + path)
                steps(page, folder)

        return work

    @cached_property
    def installed(self) -> Page:
        leafapp.export("tropical", self.scratch / "app")
        host = self.running.enter_context(hosting.hosting(self.scratch / "app"))
        page = self.running.enter_context(hosting.handset(self.playwright.chromium, self.scratch / "profile"))
        hosting.open_app(page, host.url)
        return page

    def offline(self, folder: Path) -> None:
        hosting.open_app(self.installed, self.installed.url)
        hosting.give(self.installed, photos(folder))


def hand(page: Page, button: str, files: Sequence[Path]) -> None:
    page.locator("label.button", has_text=button).locator("input").set_input_files(files)


def identify_on(page: Page, folder: Path) -> None:
    hand(page, "Choose photos", photos(folder))
    expect(page.locator(".batch tbody tr")).to_have_count(len(photos(folder)))


def measure_on(page: Page, folder: Path) -> None:
    page.get_by_role("combobox", name="What gives the scale").tap()
    page.get_by_role("option", name="A whole A4 sheet").tap()
    hand(page, "Choose photos", photos(folder))
    expect(page.get_by_role("heading", name=f"Photos: {len(photos(folder))}.")).to_be_visible()


def compare_on(page: Page, folder: Path) -> None:
    hand(page, "Zip of varieties", [folder.with_suffix(".zip")])
    expect(page.get_by_role("heading", name=f"Photos: {len(photos(folder))}.")).to_be_visible()
    page.get_by_role("button", name="Compare these varieties").tap()
    expect(page.locator(".methods")).to_be_visible()


def train_on(page: Page, folder: Path) -> None:
    hand(page, "Choose a zip", [folder.with_suffix(".zip")])
    page.get_by_role("button", name="Add these").tap()
    page.get_by_role("button", name="Train the model").tap()
    expect(page.get_by_text("is ready")).to_be_visible()


def verify_on(page: Page, folder: Path) -> None:
    hand(page, "Choose a whole lot", [folder.with_suffix(".zip")])
    expect(page.get_by_text(f"Plants: {len(list(folder.iterdir()))}. Typical")).to_be_visible()


def why_on(page: Page, folder: Path) -> None:
    """Each photo in a tab of its own, from the file to the evidence."""
    for photo in photos(folder):
        with page.context.new_page() as tab:
            tab.goto(page.url)
            hand(tab, "Gallery", [photo])
            tab.get_by_text("Why this answer").tap()
            expect(tab.get_by_text("What each method says")).to_be_visible()


def tasks(faces: Faces) -> dict[str, tuple[str, dict[str, Work]]]:
    """For each feature, its kind of input and its faces."""
    command, call, page = faces.command, faces.call, faces.page
    return {
        "identify": (
            "photos",
            {
                "command": command("identify"),
                "Python": call("list(leafapp.identify(photos))"),
                "HTTP, with the server's start": faces.start_and_post,
                "HTTP": faces.post,
                "page": page("/many", identify_on),
                "offline app": faces.offline,
            },
        ),
        "why": ("photo", {"page": page("/", why_on)}),
        "by-plant": (
            "lot",
            {
                "command": command("identify", "--by-plant", "--model", "grapevine"),
                "Python": call("list(leafapp.identify(photos, 'grapevine', by_plant=True))"),
            },
        ),
        "verify": (
            "lot",
            {
                "command": command("verify", saves=True),
                "Python": call("leafapp.verify(photos, output)"),
                "page": page("/verify", verify_on),
            },
        ),
        "accessions": ("sheets", {"command": command("compare", "--paper", "a4", saves=True)}),
        "measure": (
            "sheet",
            {
                "command": command("measure", "--all", "--paper", "a4"),
                "Python": call("list(leafapp.measure(photos, all=True, paper='a4'))"),
                "page": page("/measure", measure_on),
            },
        ),
        "compare": (
            "set",
            {
                "command": command("compare", saves=True),
                "Python": call("leafapp.compare(photos, output)"),
                "page": page("/measure", compare_on),
            },
        ),
        "train": (
            "set",
            {
                "command": command("train", saves=True),
                "Python": call("leafapp.train(photos, output)"),
                "page": page("/train", train_on),
            },
        ),
        "evaluate": ("set", {"command": command("evaluate", saves=True)}),
        "sweep": ("set", {"command": command("sweep", saves=True)}),
    }


def seconds(work: Work, folder: Path) -> float:
    start = time.perf_counter()
    work(folder)
    return time.perf_counter() - start


def rows(data: Path, features: Sequence[str], scratch: Path) -> Iterator[Sequence[object]]:
    (graph := scratch / "float32.onnx").write_bytes(speed.float32_backbone())
    with ExitStack() as running:
        faces, inputs = Faces(scratch, running), partial(lay_out, data, scratch)
        faces.post(inputs("photos", 1))
        if "identify" in features:
            faces.offline(inputs("photos", 1))
        faces.page("/many", identify_on)(inputs("photos", 1))
        for feature in features:
            kind, works = tasks(faces)[feature]
            folders = inputs(kind, 1), inputs(kind, 10)
            plain = [seconds(lambda each: python("-c", _PLAIN_SCRIPT, graph, *photos(each)), one) for one in folders]
            for face, work in works.items():
                taken = [seconds(work, folder) for folder in folders]
                yield f"`{feature}`", face, *(f"{a:.1f} s, {a / b:.1f}×" for a, b in zip(taken, plain, strict=True))


if __name__ == "__main__":
    folder, parts = arguments(__doc__, _FEATURES)
    expect.set_options(timeout=240_000)
    with tempfile.TemporaryDirectory() as temporary:
        table(["Feature", "Face", "Small", "Ten times larger"], rows(folder, parts, Path(temporary)))
