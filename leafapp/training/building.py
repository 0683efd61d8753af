"""From a study to a whole model: every method trained, calibrated and measured, and the atlas."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import randomized_svd

from leafapp import features
from leafapp.arrays import Array
from leafapp.features import outline, wavelet
from leafapp.methods import PaperSettings
from leafapp.model.atlas import MAP_AXES, Atlas
from leafapp.model.classifier import Classifier
from leafapp.model.figures import first_choice, tally
from leafapp.model.manifest import ClassInfo, Manifest, MethodRecord
from leafapp.model.model import Model
from leafapp.model.specimen import Specimen
from leafapp.parallel import in_order
from leafapp.progress import Progress, counted, silent
from leafapp.records import Share
from leafapp.training import folds
from leafapp.training.describing import Study, describe_all
from leafapp.training.learning import Learner


def build_model(
    specimens: Sequence[Specimen],
    classes: Sequence[ClassInfo],
    settings: PaperSettings,
    *,
    hybrid: bool = True,
    drawn: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Model:
    study = describe_all(specimens, hybrid, jobs, progress)
    return fit_model(study, classes, settings, drawn=drawn, seed=seed, jobs=jobs, progress=progress)


def fit_model(
    study: Study,
    classes: Sequence[ClassInfo],
    settings: PaperSettings,
    *,
    drawn: bool = False,
    medicinal: bool = False,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Model:
    truth = study.classes
    split, everything = folds.assign(truth, study.plants), np.ones(len(truth), bool)
    learners = {method: Learner.of(study, method, settings, seed) for method in study.methods}
    parts = [everything, *(split.fold != fold for fold in range(split.count))]
    tasks = [(learner, part) for learner in learners.values() for part in parts]
    fits = list(counted(in_order(lambda task: task[0].fit(task[1]), tasks, jobs), len(tasks), "fitting", progress))
    classifiers, records, guesses = {}, {}, {}
    for place, (method, learner) in enumerate(learners.items()):
        whole, *partial = fits[place * len(parts) : (place + 1) * len(parts)]
        held_out = [(fit.classifier, ~part) for fit, part in zip(partial, parts[1:], strict=True)]
        calibration = learner.calibrate(held_out)
        probabilities, identified = learner.answers([(classifier, calibration, part) for classifier, part in held_out])
        diverged = any(fit.diverged for fit in (whole, *partial))
        records[method] = MethodRecord(
            calibration=calibration, figures=tally(truth, probabilities, identified), diverged=diverged
        )
        classifiers[method], guesses[method] = whole.classifier, first_choice(probabilities)
    best = study.methods[0]
    manifest = Manifest(
        feature_version=features.VERSION,
        classes=sorted(classes, key=lambda info: info.label),
        settings=settings,
        methods=records,
        folds=split.count,
        by_plant=split.by_plant,
        backdrop=_backdrop_accuracy(study, split.fold),
        drawn=drawn,
        medicinal=medicinal,
    )
    return Model(
        "model", manifest, classifiers, _atlas(study, classifiers[best], guesses[best]), tuple(study.specimens)
    )


def _backdrop_accuracy(study: Study, fold: Array) -> Share:
    backdrops = np.array([each.backdrop for each in study.specimens])
    guesser = make_pipeline(StandardScaler(), LogisticRegression(C=10, max_iter=1000))
    return Share.true(cross_val_predict(guesser, backdrops, study.classes, cv=PredefinedSplit(fold)) == study.classes)


def _atlas(study: Study, classifier: Classifier, guesses: Array) -> Atlas:
    described, classes = study.descriptions, study.classes
    prepared = classifier.space.place(
        np.array([each.rows["hybrid"][0] if "hybrid" in each.rows else each.own for each in described])
    )
    basis = np.zeros((prepared.shape[1], MAP_AXES), np.float32)
    axes = randomized_svd(prepared, min(MAP_AXES, len(prepared)), random_state=0)[2]
    basis[:, : len(axes)] = axes.T
    portraits = np.array([each.portrait for each in described])
    outlines = []
    for index in range(len(study.labels)):
        mean, spread = outline.mean_outline(portraits[classes == index])
        outlines.append(np.column_stack([mean.real, mean.imag, spread]))
    return Atlas(
        classes=classes.astype(np.int32),
        guesses=guesses.astype(np.int32),
        measurements=np.array([each.measurements for each in described], np.float32),
        energies=wavelet.energies_in(np.array([each.own for each in described], np.float32)),
        places=(prepared @ basis).astype(np.float32),
        basis=basis,
        outlines=np.array(outlines, np.float32),
    )
