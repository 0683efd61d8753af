"""`leafapp.train`, `leafapp.evaluate` and `leafapp.sweep`: work on a labelled set."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from leafapp.errors import ModelError
from leafapp.methods import PaperSettings
from leafapp.model import file as model_file
from leafapp.model.manifest import ClassInfo
from leafapp.model.model import Model
from leafapp.model.specimen import Specimen
from leafapp.networks import store
from leafapp.photos.sets import open_set
from leafapp.plots import reports
from leafapp.progress import Progress, silent
from leafapp.saving import check_free, save
from leafapp.service.batches import Place
from leafapp.service.identifying import load_model
from leafapp.tables import csv_file
from leafapp.training import evaluation, intake, sweeping
from leafapp.training.building import build_model
from leafapp.training.describing import describe_all
from leafapp.training.evaluation import Evaluation
from leafapp.training.intake import LeftOut
from leafapp.training.sweeping import Sweep


@dataclass(frozen=True)
class Trained:
    model: Model
    left_out: tuple[LeftOut, ...]


def _specimens(
    source: Place | None,
    earlier: tuple[Specimen, ...],
    hybrid: bool,
    settings: PaperSettings,
    jobs: int | None,
    progress: Progress,
) -> tuple[list[Specimen], list[LeftOut]]:
    photos = open_set(Path(source), known_classes={leaf.label for leaf in earlier}) if source else None
    if hybrid:
        store.BACKBONE.fetch()
    new, left_out = intake.take_in_set(photos, hybrid, settings, jobs, progress) if photos else ([], [])
    specimens, doubled = intake.without_duplicates([*earlier, *new])
    intake.warn(left_out + doubled)
    intake.check_trainable(specimens, (photo.label for photo in (photos.photos if photos else ())))
    return specimens, left_out + doubled


def train(
    source: Place | None,
    output: Place | None = None,
    *,
    base: Model | Place | None = None,
    hybrid: bool = True,
    settings: PaperSettings | None = None,
    local_names: Mapping[str, str] | None = None,
    notes: Mapping[str, str] | None = None,
    keep_leaves: bool = True,
    seed: int = 0,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Trained:
    """Train every method on a folder or zip of class folders, and on the leaves of `base` if given."""
    if output:
        check_free(Path(output), overwrite)
    earlier = load_model(base) if base else None
    settings = settings or (earlier.settings if earlier else PaperSettings())
    if earlier:
        if not earlier.specimens:
            raise ModelError("error.model_no_leaves", name=earlier.name)
        if any(getattr(settings, name) != getattr(earlier.settings, name) for name in ("order", "level", "channel")):
            raise ModelError("error.model_settings", name=earlier.name)
    specimens, left_out = _specimens(source, earlier.specimens if earlier else (), hybrid, settings, jobs, progress)
    classes = {leaf.label: ClassInfo(label=leaf.label) for leaf in specimens}
    classes |= {info.label: info for info in (earlier.manifest.classes if earlier else ())}
    for field, texts in (("local_name", local_names), ("note", notes)):
        for label, text in (texts or {}).items():
            if label not in classes:
                raise ModelError("error.unknown_classes", names=label)
            classes[label] = ClassInfo.model_validate(classes[label].model_dump() | {field: text})
    model = build_model(
        specimens, list(classes.values()), settings, hybrid=hybrid, seed=seed, jobs=jobs, progress=progress
    )
    model = replace(model, name=Path(output).stem if output else "model", specimens=model.specimens * keep_leaves)
    if output:
        save(Path(output), model_file.dumps(model), overwrite=overwrite)
    return Trained(model, tuple(left_out))


def evaluate(
    source: Place,
    model: Model | Place | None = None,
    *,
    output: Place | None = None,
    per_class: int | None = None,
    hybrid: bool = True,
    settings: PaperSettings | None = None,
    seed: int = 0,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Cross-validate every method on a labelled set, or test `model` on it. `output` gets JSON and HTML reports."""
    files = [Path(output) / name for name in ("evaluation.json", "evaluation.html")] if output else []
    for path in files:
        check_free(path, overwrite)
    if model:
        chosen = load_model(model)
        if hybrid and "hybrid" in chosen.classifiers:
            store.BACKBONE.fetch()
        result, left_out = evaluation.assess_model(chosen, open_set(source, fewest_classes=1), hybrid, jobs, progress)
        intake.warn(left_out)
    else:
        settings = settings or PaperSettings()
        specimens, left_out = _specimens(source, (), hybrid, settings, jobs, progress)
        study = describe_all(specimens, hybrid, jobs, progress)
        result = evaluation.cross_validate(study, settings, per_class, seed, jobs, progress)
    result = result.with_left_out(left_out)
    for path, text in zip(files, (result.to_json(), reports.evaluation(result)) if files else (), strict=True):
        save(path, text.encode(), overwrite=overwrite)
    return result


def sweep(
    source: Place,
    output: Place | None = None,
    *,
    seeds: int = 10,
    per_class: int | None = None,
    settings: PaperSettings | None = None,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Sweep:
    """Repeat the three tables of Dewi 2019 on a labelled set. `output` gets CSV and an HTML report."""
    files = [Path(output) / name for name in ("sweep.csv", "sweep.html")] if output else []
    for path in files:
        check_free(path, overwrite)
    result = sweeping.run(open_set(Path(source)), settings or PaperSettings(), seeds, per_class, jobs, progress)
    intake.warn(list(result.left_out))
    if files:
        save(files[0], csv_file([cell.row() for cell in result.cells]), overwrite=overwrite)
        save(files[1], reports.sweep(result).encode(), overwrite=overwrite)
    return result
