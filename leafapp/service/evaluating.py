"""`leafapp.evaluate` and `leafapp.sweep`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from leafapp.errors import PhotoError, PhotoSetError
from leafapp.model import fingerprint
from leafapp.model.answer import Answer
from leafapp.model.model import Model
from leafapp.model.specimen import pack
from leafapp.parallel import in_order
from leafapp.photos.sets import LabelledSet, PhotoFile, open_set
from leafapp.plots import reports
from leafapp.progress import Progress, counted, silent
from leafapp.saving import check_free, save
from leafapp.segmentation.scene import Scene
from leafapp.service import training
from leafapp.service.arguments import as_path, check_kind, check_work
from leafapp.service.batches import Place, guarded
from leafapp.service.identifying import identifier, load_model, prepared
from leafapp.settings import PaperSettings, check_number
from leafapp.tables import csv_file
from leafapp.training import folds, intake, sweeping
from leafapp.training.dataset import TrainingSet
from leafapp.training.duplicates import Fingerprinted, duplicates
from leafapp.training.evaluation import Evaluation, Prediction, cross_validate, metrics_of_answers
from leafapp.training.intake import LeftOut
from leafapp.training.sweeping import Sweep

Judged = tuple[PhotoFile, Fingerprinted, list[Answer], bytes | None]


def evaluate(
    source: Place,
    model: Model | Place | None = None,
    *,
    output: Place | None = None,
    per_class: int | None = None,
    hybrid: bool = True,
    words: bool = True,
    settings: PaperSettings | None = None,
    seed: int = 0,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Evaluation:
    """Cross-validate every method on a labelled set, or test `model` on it. `output` gets JSON, HTML and CSV."""
    _check(per_class, settings, jobs, progress)
    check_number("seed", seed, 0, 2**31, whole=True)
    files = _free_files(output, ("evaluation.json", "evaluation.html", "predictions.csv"), overwrite)
    chosen = load_model(model) if model else None
    with open_set(source, known_classes=chosen.labels if chosen else ()) as photos:
        if chosen:
            result = _test_model(chosen, photos, hybrid, words, jobs, progress)
        else:
            data = TrainingSet(settings=settings or PaperSettings()).with_classes(each.label for each in photos.photos)
            data, left_out = training.with_photos(
                data, photos, hybrid=hybrid, words=words, jobs=jobs, progress=progress
            )
            study = training.study_of(data, hybrid=hybrid, words=words, jobs=jobs, progress=progress)
            result = cross_validate(study, folds.assign(study.groups), per_class, seed, jobs, progress)
            result = replace(result, left_out=tuple(left_out))
    if files:
        save(files[0], result.to_json().encode(), overwrite=overwrite)
        save(files[1], reports.evaluation(result).encode(), overwrite=overwrite)
        save(files[2], csv_file([each.row() for each in result.predictions]), overwrite=overwrite)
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
    _check(per_class, settings, jobs, progress)
    check_number("seeds", seeds, 1, 1000, whole=True)
    files = _free_files(output, ("sweep.csv", "sweep.html"), overwrite)
    with open_set(source) as photos:

        def read(file: PhotoFile) -> sweeping.Energies | LeftOut:
            energies = guarded(sweeping.read, file)
            return LeftOut.unread(file, energies) if isinstance(energies, PhotoError) else energies

        taken = list(counted(in_order(read, photos.photos, jobs), len(photos.photos), "reading", progress))
    labels = {photo.label for photo in photos.photos}
    result = sweeping.run(taken, labels, settings or PaperSettings(), seeds, per_class, jobs, progress)
    result = replace(result, left_out=(*training.passed_over(photos), *result.left_out))
    intake.warn(result.left_out)
    if files:
        save(files[0], csv_file([cell.row() for cell in result.cells]), overwrite=overwrite)
        save(files[1], reports.sweep(result).encode(), overwrite=overwrite)
    return result


def _check(per_class: object, settings: object, jobs: object, progress: object) -> None:
    check_work(jobs, progress)
    check_kind("settings", settings, PaperSettings, optional=True)
    if per_class is not None:
        check_number("per_class", per_class, 2, 10_000, whole=True)


def _free_files(folder: Place | None, names: tuple[str, ...], overwrite: bool) -> list[Path]:
    files = [as_path("output", folder) / name for name in names] if folder else []
    for path in files:
        check_free(path, overwrite)
    return files


def _test_model(
    model: Model, photos: LabelledSet, hybrid: bool, words: bool, jobs: int | None, progress: Progress
) -> Evaluation:
    """Every photo goes the way of `identify`. One with no leaf found counts as wrong."""
    labels = {photo.label for photo in photos.photos}
    if not labels & set(model.labels):
        raise PhotoSetError("error.unknown_classes", names=", ".join(sorted(labels)))
    every = [identifier(model, name, words=words) for name in model.classifiers]
    judges = [prepared(each, progress) for each in every if hybrid or not each.method.needs]
    trained_on = np.array([each.fingerprint for each in model.specimens])

    def judge(file: PhotoFile) -> Judged | LeftOut:
        scene = Scene(file.read())
        seen = Fingerprinted(file.name, file.label, fingerprint.of_photo(scene.photo))
        if len(same := fingerprint.matches(seen.fingerprint, trained_on)):
            return LeftOut(file.name, file.label, "left_out.trained_on", {"other": model.specimens[same[0]].name})
        answers, leaf = [each.answer([(file.name, scene)]) for each in judges], scene.main(judges[0].method.finder)
        mistaken = leaf and answers[0].candidates and answers[0].candidates[0].label != file.label
        return file, seen, answers, pack(leaf.cutout) if leaf and mistaken else None

    def one(file: PhotoFile) -> Judged | LeftOut:
        result = guarded(judge, file)
        return LeftOut.unread(file, result) if isinstance(result, PhotoError) else result

    results = list(counted(in_order(one, photos.photos, jobs), len(photos.photos), "identifying", progress))
    judged = [item for item in results if not isinstance(item, LeftOut)]
    doubled = duplicates([seen for _, seen, _, _ in judged])
    kept = [item for index, item in enumerate(judged) if index not in doubled]
    left_out = (
        *training.passed_over(photos),
        *(item for item in results if isinstance(item, LeftOut)),
        *doubled.values(),
    )
    intake.warn(left_out)
    truth, names = [file.label for file, _, _, _ in kept], [each.method.name for each in judges]
    if not set(truth) & set(model.labels):
        raise PhotoSetError("error.all_left_out")
    predictions = (
        Prediction(
            file=file.name,
            label=file.label,
            plant=file.plant,
            method=answer.method,
            verdict=answer.verdict,
            guess=answer.candidates[0].label if answer.candidates else None,
            confidence=answer.confidence,
            cutout=cutout,
        )
        for file, _, answers, cutout in kept
        for answer in answers
    )
    return Evaluation(
        labels=model.labels,
        methods={
            name: metrics_of_answers(model, truth, [answers[place] for _, _, answers, _ in kept])
            for place, name in enumerate(names)
        },
        predictions=tuple(predictions),
        diverged=tuple(name for name in names if model.manifest.methods[name].diverged),
        model=model.name,
        left_out=left_out,
    )
