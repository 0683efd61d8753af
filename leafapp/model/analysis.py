"""One photo on its way to features. Training and identification both go through here."""

import hashlib
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from leafapp.arrays import Array, Rgb
from leafapp.features import leaf, paper_shape, wavelet
from leafapp.features.outline import curve
from leafapp.features.shape import Measurements, measure
from leafapp.methods import PAPERS, Method, PaperSettings
from leafapp.photos.reading import read_photo
from leafapp.segmentation import learned, plain
from leafapp.segmentation.cutout import Cutout, cut_out
from leafapp.segmentation.found import Found
from leafapp.segmentation.quality import Quality, assess

T = TypeVar("T")


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def paper_width(method: Method, settings: PaperSettings) -> int:
    return 6 * settings.level if method == "dewi2019" else 4


def paper_features(photo: Rgb, method: Method, settings: PaperSettings) -> Array | None:
    if method == "dewi2019":
        return wavelet.paper_features(wavelet.paper_grey(photo), settings.order, settings.level)
    shape = paper_shape.analyse(photo, settings.channel)
    return shape.features if shape else None


class Analysis:
    """Each stage runs when first asked for and is then kept. No stage depends on a model."""

    def __init__(self, data: bytes) -> None:
        self.photo = read_photo(data)
        self.digest = digest(data)
        self._stages: dict[Hashable, Any] = {}

    def _once(self, key: Hashable, stage: Callable[[], T]) -> T:
        return self._stages[key] if key in self._stages else self._stages.setdefault(key, stage())

    def found(self, method: Method) -> Found | None:
        """The leaf as this method sees it. The published methods use the plain finder only to check the photo."""
        by_contrast = self._once("plain", lambda: plain.find(self.photo))
        return (
            self._once("learned", lambda: learned.find(self.photo, by_contrast)) if method == "hybrid" else by_contrast
        )

    def _leaf(self, method: Method) -> Found:
        if (found := self.found(method)) is None:
            raise LookupError("no leaf was found")
        return found

    def cutout(self, method: Method) -> Cutout:
        mask = self._leaf(method).mask  # the two finders share one mask when they agree
        return self._once(("cutout", id(mask)), lambda: cut_out(self.photo, mask))

    def quality(self, method: Method) -> Quality:
        found = self._leaf(method)
        return self._once(("quality", id(found.mask)), lambda: assess(self.photo, found.mask))

    def can_be_trusted(self, method: Method) -> bool:
        """Whether the photo is of the sort that the method's confidence was calibrated on."""
        found, quality = self._leaf(method), self.quality(method)
        whole_plant = found.crowded and not found.plain and "small" in quality.flaws  # any scrap of it may be picked
        return (method == "hybrid" or found.plain) and not quality.hopeless and not whole_plant

    def flaws(self, method: Method) -> list[str]:
        """What a better photo would mend, as `advice.*` messages."""
        found = self._leaf(method)
        if method != "hybrid" and not found.plain:
            return ["not_plain"]  # the mask is then a guess, and so is all that is measured on it
        return self.quality(method).flaws + ["cut_off"] * found.cut_off + ["crowded"] * found.crowded

    def measurements(self, method: Method) -> Measurements:
        mask = self.cutout(method).mask
        return self._once(("measurements", id(mask)), lambda: measure(mask, curve(mask)))

    def features(self, method: Method, settings: PaperSettings) -> Array | None:
        if method in PAPERS:
            return self._once((method, settings), lambda: paper_features(self.photo, method, settings))
        if self.found(method) is None:
            return None
        cutout = self.cutout(method)
        classic = self._once(("classic", id(cutout)), lambda: leaf.classic(cutout))
        return classic if method == "classic" else self._once("hybrid", lambda: leaf.hybrid(cutout, classic))
