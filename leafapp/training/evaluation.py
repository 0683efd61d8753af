"""Honest figures: cross-validating the methods on a set, or testing a finished model on one."""

import json
from dataclasses import dataclass, replace

import numpy as np

from leafapp.arrays import Array
from leafapp.errors import PhotoError, PhotoSetError
from leafapp.messages import say
from leafapp.methods import Method, PaperSettings
from leafapp.model.analysis import Analysis
from leafapp.model.figures import Figures, tally
from leafapp.model.identification import Answer, judge
from leafapp.model.model import Model
from leafapp.parallel import in_order
from leafapp.photos.sets import LabelledSet, PhotoFile
from leafapp.progress import Progress, counted, silent
from leafapp.records import Share
from leafapp.training import folds, intake
from leafapp.training.describing import Study
from leafapp.training.intake import LeftOut, Print
from leafapp.training.learning import Learner

_INNER_FOLDS = 3


@dataclass(frozen=True)
class Evaluation:
    labels: list[str]
    methods: dict[Method, Figures]
    diverged: tuple[Method, ...] = ()
    model: str | None = None  # the model that was tested, or None for cross-validation
    folds: int | None = None
    by_plant: bool | None = None
    per_class: int | None = None
    untaught: dict[Method, Share] | None = None  # photos of classes that the model lacks, and how many it named
    left_out: tuple[LeftOut, ...] = ()

    def with_left_out(self, left_out: list[LeftOut]) -> "Evaluation":
        return replace(self, left_out=tuple(left_out))

    def notes(self) -> list[str]:
        photos = next(iter(self.methods.values())).accuracy.of
        notes = [f"{self.folds}-fold cross-validation on {photos} photos of {len(self.labels)} classes."]
        if self.model:
            notes = [
                f"The model {self.model} on {photos} photos. The figures hold only if these plants did not train it."
            ]
        notes += [f"Training was held to {self.per_class} photos per class."] * bool(self.per_class)
        notes += [say("results.one_plant")] * (self.by_plant is False)
        notes += [f"{len(self.left_out)} files were left out."] * bool(self.left_out)
        for method, named in (self.untaught or {}).items():
            notes.append(f"Of the photos of classes that the model was never taught, {method} wrongly named {named}.")
        return notes

    def to_json(self) -> str:
        def share(value: Share) -> dict[str, object]:
            return {**value.model_dump(), "rate": value.rate if value.of else None, "interval": value.interval}

        methods = {
            method: {
                **{name: share(value) for name, value in figures if isinstance(value, Share)},
                "recall": dict(zip(self.labels, map(share, figures.recall), strict=True)),
                "confusion": figures.confusion,
                "calibration": [part.model_dump() for part in figures.calibration],
                "calibration_error": figures.calibration_error,
                "diverged": method in self.diverged,
                "untaught_identified": share(self.untaught[method]) if self.untaught else None,
            }
            for method, figures in self.methods.items()
        }
        setup = {name: getattr(self, name) for name in ("labels", "model", "folds", "by_plant", "per_class")}
        left_out = [{"file": item.name, "reason": item.tell()} for item in self.left_out]
        return json.dumps({**setup, "notes": self.notes(), "methods": methods, "left_out": left_out}, indent=1)


def held_out_answers(
    learner: Learner, split: folds.Folds, per_class: int | None, jobs: int | None = None, progress: Progress = silent
) -> tuple[Array, Array, bool]:
    """Probabilities, `identified`, and whether LVQ1 diverged. Each fold is calibrated inside its own training part."""
    tests = [split.fold == fold for fold in range(split.count)]
    trainings = [
        folds.limited(learner.classes, ~test, per_class, learner.seed + index) for index, test in enumerate(tests)
    ]
    results = in_order(lambda photos: learner.train(photos, _INNER_FOLDS), trainings, jobs)
    trained = list(counted(results, split.count, "fitting", progress))
    judges = [(fit.classifier, calibration, test) for (fit, calibration), test in zip(trained, tests, strict=True)]
    return *learner.answers(judges), any(fit.diverged for fit, _ in trained)


def cross_validate(
    study: Study,
    settings: PaperSettings,
    per_class: int | None = None,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Evaluation:
    split = folds.assign(study.classes, study.plants)
    figures: dict[Method, Figures] = {}
    diverged = []

    def overall(stage: str, done: int, total: int) -> None:
        progress(stage, len(figures) * total + done, len(study.methods) * total)

    for method in study.methods:
        learner = Learner.of(study, method, settings, seed)
        probabilities, identified, ran_away = held_out_answers(learner, split, per_class, jobs, overall)
        figures[method] = tally(study.classes, probabilities, identified)
        diverged += [method] * ran_away
    return Evaluation(study.labels, figures, tuple(diverged), None, split.count, split.by_plant, per_class)


def assess_model(
    model: Model, photos: LabelledSet, hybrid: bool = True, jobs: int | None = None, progress: Progress = silent
) -> tuple[Evaluation, list[LeftOut]]:
    """Every photo goes the way of `identify`. One with no leaf found counts as wrong."""
    model.check_current()
    labels = {photo.label for photo in photos.photos}
    if not labels & set(model.labels):
        raise PhotoSetError("error.unknown_classes", names=", ".join(sorted(labels)))
    methods = [method for method in model.classifiers if hybrid or method != "hybrid"]
    known = np.array([each.fingerprint for each in model.specimens])

    def one(file: PhotoFile) -> tuple[Print, list[Answer]] | LeftOut:
        try:
            analysis = Analysis(file.read())
        except PhotoError as error:
            return intake.unreadable(file, error)
        seen = Print(file.name, file.label, file.plant, intake.fingerprint(analysis.photo))
        if len(known) and len(twins := intake.same_pictures(seen.fingerprint[None], known)[0]):
            return LeftOut(file.name, file.label, "left_out.trained_on", {"other": model.specimens[twins[0]].name})
        return seen, [judge(model, method, [analysis], file.name) for method in methods]

    results = list(counted(in_order(one, photos.photos, jobs), len(photos.photos), "identifying", progress))
    judged = [item for item in results if not isinstance(item, LeftOut)]
    doubled = intake.duplicates([seen for seen, _ in judged])
    kept = [item for index, item in enumerate(judged) if index not in doubled]
    taught = [(model.labels.index(seen.label), answers) for seen, answers in kept if seen.label in model.labels]
    strangers = [answers for seen, answers in kept if seen.label not in model.labels]
    if not taught:
        raise PhotoSetError("error.all_left_out")
    truth = np.array([index for index, _ in taught])
    figures, untaught = {}, {}
    for place, method in enumerate(methods):
        figures[method] = tally_answers(model, truth, [answers[place] for _, answers in taught])
        untaught[method] = Share.true(np.array([answers[place].label is not None for answers in strangers]))
    diverged = tuple(method for method in methods if model.manifest.methods[method].diverged)
    left_out = [*intake.strays(photos), *(item for item in results if isinstance(item, LeftOut)), *doubled.values()]
    return Evaluation(model.labels, figures, diverged, model.name, untaught=untaught if strangers else None), left_out


def tally_answers(model: Model, truth: Array, answers: list[Answer]) -> Figures:
    probabilities = np.zeros((len(answers), len(model.labels)))
    for row, answer in zip(probabilities, answers, strict=True):
        for place, candidate in enumerate(answer.candidates):
            row[model.labels.index(candidate.label)] = candidate.probability + 1e-9 / (1 + place)  # keeps ties in order
    return tally(truth, probabilities, np.array([answer.label is not None for answer in answers]))
