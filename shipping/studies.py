"""The public sets as studies. Their features take long to compute, so they are cached outside the repository."""

from dataclasses import replace
from pathlib import Path

import joblib
from leafapp.model.analysis import digest

from leafapp import features
from leafapp.photos import samples
from leafapp.photos.sets import LabelledSet, open_set
from leafapp.places import SHIPPED_MODELS, cache_folder
from leafapp.progress import Progress, silent
from leafapp.settings import PaperSettings
from leafapp.training import intake
from leafapp.training.describing import Study, describe_all

memory = joblib.Memory(cache_folder() / "studies", verbose=0)
_PRACTICE_LEAVES = 20


def version() -> str:
    return f"{features.VERSION}-{digest((SHIPPED_MODELS / 'finder.onnx').read_bytes())}"


def photo_set(data: Path, name: str) -> LabelledSet:
    if name == "practice":
        return LabelledSet(samples.drawn_set(_PRACTICE_LEAVES))
    photos = open_set(data / name).photos
    if name in ("tropical_more", "other_people"):  # one source's photos belong together as one plant's do
        photos = tuple(replace(photo, plant=Path(photo.name).name.split("_")[0]) for photo in photos)
    return LabelledSet(photos)


def study(data: Path, name: str, progress: Progress = silent) -> Study:
    """`tropical+more` is what trains the `tropical` model."""
    if name == "tropical+more":
        first, second = study(data, "tropical", progress), study(data, "tropical_more", progress)
        return Study([*first.specimens, *second.specimens], [*first.descriptions, *second.descriptions])
    described, left_out = memory.cache(_describe, ignore=["data", "progress"])(name, version(), data, progress)
    intake.warn(left_out)
    return described


def _describe(name: str, version: str, data: Path, progress: Progress) -> tuple[Study, list[intake.LeftOut]]:
    found, left_out = intake.take_in_set(photo_set(data, name), True, PaperSettings(), progress=progress)
    specimens, doubled = intake.without_duplicates(found)
    copies = 0 if name == "other_people" else None  # it never trains
    return describe_all(specimens, True, progress=progress, copies=copies), left_out + doubled
