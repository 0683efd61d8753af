"""`leafapp.measure`."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from leafapp.errors import OutputError, PhotoError
from leafapp.features import shape
from leafapp.model.analysis import Analysis
from leafapp.networks import store
from leafapp.photos.reading import upright_size
from leafapp.photos.sets import has_picture_name
from leafapp.progress import Progress, silent
from leafapp.saving import check_free, save
from leafapp.segmentation.masks import around
from leafapp.service.batches import Entry, Place, each_photo, entries

_BOX = ("left", "top", "right", "bottom")


@dataclass(frozen=True)
class Measured:
    file: str
    verdict: Literal["measured", "no_leaf", "error"]
    measurements: shape.Measurements | None = None
    area_px: int | None = None  # in pixels of the upright photo at full size, as is the box
    box: tuple[int, ...] | None = None  # left, top, right, bottom
    error: str | None = None

    def row(self) -> dict[str, object]:
        values = asdict(self.measurements) if self.measurements else dict.fromkeys(shape.NAMES)
        box = dict(zip(_BOX, self.box, strict=True)) if self.box else dict.fromkeys(_BOX)
        return {
            "file": self.file,
            "verdict": self.verdict,
            **values,
            "area_px": self.area_px,
            **box,
            "error": self.error,
        }


def measure(
    paths: Place | Iterable[Place],
    *,
    masks: Place | None = None,
    method: Literal["hybrid", "classic"] = "hybrid",
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Iterator[Measured]:
    """Measure the main leaf of each photo. With `masks`, also write it there as a black and white PNG."""
    batch = entries(paths)
    targets = _mask_paths(batch, Path(masks), overwrite) if masks else {}
    if method == "hybrid":
        store.BACKBONE.fetch()

    def one(entry: Entry, photo: Analysis | PhotoError) -> tuple[Measured, Path | None, bytes]:
        if isinstance(photo, PhotoError):
            return Measured(entry.file.name, "error", error=str(photo)), None, b""
        photo = Analysis(entry.file.read())
        found, size = photo.found(method), upright_size(entry.file.read())
        mask = found.mask if found else np.zeros(photo.photo.shape[:2], bool)
        picture = io.BytesIO()
        if targets:
            smooth = Image.fromarray(mask).convert("L").resize(size, Image.Resampling.BILINEAR)
            smooth.point(lambda value: 255 * (value > 127)).save(picture, "PNG")
        result = Measured(entry.file.name, "no_leaf")
        if found:
            scale, (rows, columns) = max(size) / max(mask.shape), around(mask)
            box = tuple(round(edge * scale) for edge in (columns.start, rows.start, columns.stop, rows.stop))
            result = Measured(
                entry.file.name, "measured", photo.measurements(method), round(mask.sum() * scale**2), box
            )
        return result, targets.get(entry), picture.getvalue()

    def results() -> Iterator[Measured]:
        for result, target, picture in each_photo(batch, one, jobs, progress):
            if target:
                save(target, picture, overwrite=overwrite)
            yield result

    return results()


def _mask_paths(batch: list[Entry], folder: Path, overwrite: bool) -> dict[Entry, Path]:
    """`a.jpg` gives `a.png`, or `a.jpg.png` beside an `a.heic`. No mask replaces another, or a photo."""

    def stem(entry: Entry) -> str:
        return str(entry.relative.with_name(entry.relative.stem) if entry.relative.name else "").casefold()

    pictures = Counter(stem(entry) for entry in batch if has_picture_name(entry.file.name))
    sources = {Path(entry.file.name).resolve() for entry in batch}
    targets, taken = {}, set()
    for entry in batch:
        alone = has_picture_name(entry.file.name) and pictures[stem(entry)] == 1
        target = folder / (entry.relative.with_suffix(".png") if alone else f"{entry.relative}.png")
        if str(target).casefold() in taken or target.resolve() in sources:
            raise OutputError("error.mask_clash", path=target)
        check_free(target, overwrite)
        taken.add(str(target).casefold())
        targets[entry] = target
    return targets
