"""Speed as ratios within one run: one photo against a plain script, batches, and training."""

import io
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load_file
from threadpoolctl import threadpool_limits

import leafapp
from benchmarks.common import arguments, table
from leafapp.features import paper_shape, wavelet
from leafapp.methods import Method
from leafapp.model.analysis import Analysis
from leafapp.model.identification import judge
from leafapp.networks import dinov2_graph, runtime, store
from leafapp.photos import drawing, samples
from leafapp.pixels import encode, resize

Rows = Iterator[Sequence[object]]
REPEATS = 15


def phone_photo(seed: int = 0, floor: bool = False, zoom: float = 1.0) -> bytes:
    """A drawn leaf as a 12-megapixel JPEG of about 3 MB, with a sensor's grain."""
    leaf, rng = drawing.draw("Drawn toothed", 3000 + seed), np.random.default_rng(seed)
    pad = int(320 * (1 / zoom - 1))
    photo, mask = np.pad(leaf.photo, ((pad, pad), (pad, pad), (0, 0)), "edge"), np.pad(leaf.mask, pad)
    if floor:
        ground = resize(rng.uniform(0.3, 1, (90, 90)), *mask.shape)[..., None] * [190, 150, 110]
        photo = np.where(mask[..., None], photo, ground.astype(np.uint8))
    large = resize(photo, 4000, 4000)[:, 500:3500] + rng.standard_normal((4000, 3000, 1), np.float32) * 3
    return encode(np.clip(large, 0, 255).astype(np.uint8), quality=92)


def medians(tasks: dict[str, Callable[[], object]]) -> dict[str, float]:
    """Milliseconds. The tasks take turns, so that a busy moment slows all alike."""
    times: dict[str, list[float]] = {name: [] for name in tasks}
    for _ in range(REPEATS + 1):
        for name, task in tasks.items():
            start = time.perf_counter()
            task()
            times[name].append(1000 * (time.perf_counter() - start))
    return {name: float(np.median(values[1:])) for name, values in times.items()}


def one_photo() -> None:
    model, plain = leafapp.load_model("tropical"), phone_photo()
    float32 = runtime.session(dinov2_graph.build(load_file(store.BACKBONE.weights_file())).SerializeToString())
    settings, state = model.settings, dict[str, Analysis]()

    def decode() -> Image.Image:
        return Image.open(io.BytesIO(plain)).convert("RGB")

    def identify(data: bytes, method: Method) -> object:
        return judge(model, method, [Analysis(data)], "")

    pixels = dinov2_graph.as_input(np.array(decode().resize((dinov2_graph.SIDE, dinov2_graph.SIDE))))
    times = medians(
        {
            "baseline: full decode and one float32 pass": lambda: (decode(), float32.run(None, {"pixels": pixels})),
            "`hybrid`, on paper": partial(identify, plain, "hybrid"),
            "`hybrid`, on a floor": partial(identify, phone_photo(floor=True), "hybrid"),
            "`hybrid`, a small leaf on a floor (three passes)": partial(
                identify, phone_photo(floor=True, zoom=0.45), "hybrid"
            ),
            "`classic`": partial(identify, plain, "classic"),
            "`dewi2019` features at full resolution": lambda: wavelet.paper_features(
                np.array(decode().convert("L")), 3, 3
            ),
            "`hidayat2018` features at full resolution": lambda: paper_shape.analyse(np.array(decode()), side=4000),
            "stage: decode at reduced size": lambda: state.update(photo=Analysis(plain)),
            "stage: plain finder": lambda: state["photo"].found("classic"),
            "stage: learned finder": lambda: state["photo"].found("hybrid"),
            "stage: cut-out": lambda: state["photo"].cutout("hybrid"),
            "stage: wavelets and shape": lambda: state["photo"].features("classic", settings),
            "stage: embedding": lambda: state["photo"].features("hybrid", settings),
            "stage: quality, classifiers and verdict": lambda: judge(model, "hybrid", [state["photo"]], ""),
        }
    )
    baseline = next(iter(times.values()))
    table(
        ["One thread", "ms", "× baseline"], [(name, f"{ms:.0f}", f"{ms / baseline:.2f}") for name, ms in times.items()]
    )


def command(*words: object) -> tuple[float, float, float]:
    """Seconds, cores kept busy, and peak MB of one `leafapp` command."""
    start = time.perf_counter()
    quiet = subprocess.DEVNULL
    process = subprocess.Popen([sys.executable, "-m", "leafapp", *map(str, words)], stdout=quiet, stderr=quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"leafapp {words} failed")
    seconds = time.perf_counter() - start
    return seconds, (usage.ru_utime + usage.ru_stime) / seconds, usage.ru_maxrss / 1024


def scaling(scratch: Path) -> Rows:
    first: dict[str, float] = {}
    for count in (60, 600):
        folder = scratch / str(count)
        for photo in samples.drawn_set(count // 4):
            (folder / photo.name).parent.mkdir(parents=True, exist_ok=True)
            (folder / photo.name).write_bytes(photo.read())
        for name, options in (("identify", []), ("train", ["--output", scratch / f"{count}.leafapp"])):
            seconds, cores, megabytes = command(name, folder, *options)
            yield (
                f"`{name}`, {count} photos",
                f"{seconds:.1f}",
                f"{seconds / first.setdefault('identify', seconds):.1f}",
                f"{cores:.1f}",
                f"{megabytes:.0f}",
            )


if __name__ == "__main__":
    _, parts = arguments(__doc__, ["scaling", "photo"])
    if "scaling" in parts:  # first: a child's peak memory starts from its parent's
        with tempfile.TemporaryDirectory() as temporary:
            table(["Command", "Seconds", "× identifying 60", "Cores busy", "Peak MB"], scaling(Path(temporary)))
    if "photo" in parts:
        with threadpool_limits(1):
            one_photo()
