"""From labelled photos to specimens, with a reason for every photo that cannot be used."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np
from sklearn.neighbors import NearestNeighbors

from leafapp import limits
from leafapp.arrays import Array, Mask, Rgb
from leafapp.errors import PhotoError, PhotoSetError
from leafapp.messages import say
from leafapp.methods import PAPERS, Method, PaperSettings
from leafapp.model.analysis import Analysis, digest, paper_features, paper_width
from leafapp.model.specimen import BACKDROP_SIZE, FINGERPRINT_SIDE, PAPER_ROWS, Specimen, pack
from leafapp.parallel import in_order
from leafapp.photos.sets import LabelledSet, PhotoFile, check_distinct, is_other_file
from leafapp.pixels import resize, shrink
from leafapp.progress import Progress, counted, silent
from leafapp.segmentation import masks
from leafapp.training.changes import changed_photo

FEWEST_PHOTOS = 3  # per class: with fewer there is nothing to check a model on
ENOUGH_PHOTOS = 10
_SAME_PICTURE = 0.04  # of a fingerprint's contrast. Two shots of one leaf differ by more, a re-saved file by less


@dataclass(frozen=True)
class LeftOut:
    """A file that does not train the model, and why."""

    name: str
    label: str
    key: str  # a message
    values: dict[str, object] = field(default_factory=dict)
    unreadable: bool = False

    def tell(self, language: str = "en") -> str:
        return say(self.key, language, **self.values)


@dataclass(frozen=True)
class Print:
    """Enough of a photo to place it in a set and to tell whether it is there twice."""

    name: str
    label: str
    plant: str
    fingerprint: Array


def unreadable(file: PhotoFile, error: PhotoError) -> LeftOut:
    return LeftOut(file.name, file.label, error.key, error.values, unreadable=not is_other_file(file.name, error))


def warn(left_out: list[LeftOut]) -> None:
    for item in left_out:
        logging.getLogger("leafapp").warning("Left out %s: %s", item.name, item.tell())


def strays(photos: LabelledSet) -> list[LeftOut]:
    return [LeftOut(item.name, "", item.key, item.values, item.unreadable) for item in photos.passed_over]


def fingerprint(photo: Rgb) -> Array:
    grey = cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY)
    return resize(grey, FINGERPRINT_SIDE, FINGERPRINT_SIDE).ravel()


def same_pictures(prints: Array, others: Array) -> list[Array]:
    """For each fingerprint, the indices of the others that are the same picture.

    The gap is judged against the picture's own contrast: small leaves on white all look nearly alike.
    """
    prints = prints.astype(np.float32)
    gaps, near = NearestNeighbors(radius=2.5 * FINGERPRINT_SIDE).fit(others.astype(np.float32)).radius_neighbors(prints)
    bounds = _SAME_PICTURE * FINGERPRINT_SIDE * (prints.std(axis=1) + 1)
    return [np.sort(indices[gap <= limit]) for gap, indices, limit in zip(gaps, near, bounds, strict=True)]


def seed_of(data: bytes) -> int:
    """Changed copies are seeded by content, so a photo's name and place in the set do not matter."""
    return int(digest(data)[:15], 16)


def take_in(file: PhotoFile, hybrid: bool, settings: PaperSettings) -> Specimen | LeftOut:
    try:
        analysis = Analysis(file.read())
    except PhotoError as error:
        return unreadable(file, error)
    finder: Method = "hybrid" if hybrid else "classic"
    found, by_contrast = analysis.found(finder), analysis.found("classic")
    if found is None:
        return LeftOut(file.name, file.label, "left_out.no_leaf")
    if not hybrid and not found.plain:
        return LeftOut(file.name, file.label, "left_out.not_plain")
    cutout = pack(analysis.cutout(finder))
    plain_cutout = None
    if by_contrast:
        plain_cutout = cutout if by_contrast.mask is found.mask else pack(analysis.cutout("classic"))
    rng = np.random.default_rng(seed_of(cutout))
    small = shrink(analysis.photo, 500)
    photos = [analysis.photo, *(changed_photo(small, rng) for _ in range(PAPER_ROWS - 1))]
    papers = {method: _paper_rows(photos, method, settings) for method in PAPERS}
    plain = bool(by_contrast) and analysis.can_be_trusted("classic")
    backdrop = _backdrop(analysis.photo, found.mask)
    return Specimen(
        file.name, file.label, file.plant, cutout, plain_cutout, plain, papers, backdrop, fingerprint(analysis.photo)
    )


def take_in_set(
    photos: LabelledSet, hybrid: bool, settings: PaperSettings, jobs: int | None = None, progress: Progress = silent
) -> tuple[list[Specimen], list[LeftOut]]:
    """Every photo of a set, duplicates included."""
    if len(photos.photos) > limits.TRAINING_PHOTOS:
        raise PhotoSetError("error.too_many_photos", limit=limits.TRAINING_PHOTOS)
    results = in_order(lambda file: take_in(file, hybrid, settings), photos.photos, jobs)
    taken = list(counted(results, len(photos.photos), "reading", progress))
    specimens = [item for item in taken if isinstance(item, Specimen)]
    return specimens, strays(photos) + [item for item in taken if isinstance(item, LeftOut)]


def duplicates(specimens: Sequence[Specimen | Print]) -> dict[int, LeftOut]:
    """By index: later copies of a photo in its class, and every copy of one that is in two classes."""
    if len(specimens) < 2:
        return {}
    prints = np.array([specimen.fingerprint for specimen in specimens])
    twins = same_pictures(prints, prints)
    found = {}
    for index, (specimen, others) in enumerate(zip(specimens, twins, strict=True)):
        if rivals := [specimens[other] for other in others if specimens[other].label != specimen.label]:
            values: dict[str, object] = {"other": rivals[0].name, "label": rivals[0].label}
            found[index] = LeftOut(specimen.name, specimen.label, "left_out.in_two_classes", values)
        elif len(others) and min(others) < index:
            values = {"other": specimens[min(others)].name}
            found[index] = LeftOut(specimen.name, specimen.label, "left_out.duplicate", values)
    return found


def without_duplicates(specimens: Sequence[Specimen]) -> tuple[list[Specimen], list[LeftOut]]:
    doubled = duplicates(specimens)
    return [specimen for index, specimen in enumerate(specimens) if index not in doubled], list(doubled.values())


def check_trainable(specimens: Iterable[Specimen | Print], labels: Iterable[str]) -> None:
    """Every class that was asked for must have enough usable photos: none is dropped for lacking them."""
    counts = Counter(specimen.label for specimen in specimens)
    wanted = sorted({*labels, *counts})
    check_distinct(wanted)
    if len(wanted) < 2:
        raise PhotoSetError("error.one_class")
    if len(wanted) > limits.MODEL_CLASSES:
        raise PhotoSetError("error.too_many_classes", limit=limits.MODEL_CLASSES)
    if few := [f"{label} ({counts[label]})" for label in wanted if counts[label] < FEWEST_PHOTOS]:
        raise PhotoSetError("error.few_photos", names=", ".join(few), least=FEWEST_PHOTOS)


def _paper_rows(photos: list[Rgb], method: Method, settings: PaperSettings) -> Array:
    rows = np.full((len(photos), paper_width(method, settings)), np.nan, np.float32)
    for row, photo in zip(rows, photos, strict=True):
        if (features := paper_features(photo, method, settings)) is not None:
            row[:] = features
    return rows


def _backdrop(photo: Rgb, leaf: Mask) -> Array:
    """Median and spread of L, a and b away from the leaf, and the frame's proportions."""
    frame = masks.inside_bars(photo)
    lab = cv2.cvtColor(resize(photo[frame], 96, 96), cv2.COLOR_RGB2Lab)
    away = ~masks.grow(masks.scaled(leaf[frame], 96, 96), 6)
    if not away.any():
        return np.zeros(BACKDROP_SIZE, np.float32)
    low, middle, high = np.quantile(lab[away], [0.2, 0.5, 0.8], axis=0)
    return np.array([*middle, *(high - low), 10 * np.log(leaf[frame].shape[0] / leaf[frame].shape[1])], np.float32)
