"""What a model keeps of its leaves for comparing classes by eye."""

import numpy as np
from sklearn.utils.extmath import randomized_svd

from leafapp.arrays import Array
from leafapp.classifiers.classifier import Classifier
from leafapp.features import wavelet
from leafapp.features.kinds import WAVELETS
from leafapp.model.atlas import MAP_AXES, Atlas, plant_codes
from leafapp.model.specimen import Specimen
from leafapp.training.learning import Outcome
from leafapp.training.study import Study, rows_of
from leafapp.traits import outlines


def places_in_base(study: Study) -> Array:
    """Where each specimen is among the base model's, or -1."""
    earlier = study.data.base.specimens if study.data.base else ()
    places = {leaf.fingerprint.tobytes(): place for place, leaf in enumerate(earlier)}
    return np.array([places.get(leaf.fingerprint.tobytes(), -1) for leaf in study.specimens])


def atlas_of(study: Study, classifier: Classifier, outcome: Outcome) -> Atlas:
    leaves, classes, chances = study.specimens, study.classes, outcome.predictions.probabilities
    rows = np.nan_to_num([rows_of(leaf, study.methods[0])[0] for leaf in leaves])
    positions = classifier.evidence(rows).position
    basis = np.zeros((positions.shape[1], MAP_AXES), np.float32)
    axes = randomized_svd(positions, min(MAP_AXES, len(positions)), random_state=0)[2]
    basis[:, : len(axes)] = axes.T
    traits, shapes, means, typical = _portraits(study, positions @ basis)
    own = chances[np.arange(len(classes)), classes] / np.maximum(chances.sum(axis=1), 1e-12)
    return Atlas(
        classes=classes.astype(np.int32),
        guesses=np.where(outcome.tested, outcome.predictions.guesses, -1).astype(np.int32),
        doubt=np.where(outcome.tested, 1 - own, 0).astype(np.float32),
        plants=plant_codes(classes, [leaf.plant for leaf in leaves]),
        traits={
            name: np.array([each.get(name, np.nan) for each in traits], np.float32)
            for name in dict.fromkeys(name for each in traits for name in each)
        },
        shapes=np.array(shapes, np.float16),
        energies=wavelet.energies_in(np.array([leaf.features[WAVELETS.name][0] for leaf in leaves])),
        places=(positions @ basis).astype(np.float32),
        basis=basis,
        outlines=np.array(means, np.float32),
        typical=np.array(typical, np.float32),
    )


def _portraits(study: Study, positions: Array) -> tuple[list[dict[str, float]], list[Array], list[Array], list[Array]]:
    """Traits and shape per leaf, then mean and typical outline per class.

    Leaves that came without a picture, from a shipped model, take theirs from its atlas.
    """
    leaves, places = study.specimens, places_in_base(study)
    traits, shapes, means, typical = [], [], [], []
    base = study.data.base.atlas if study.data.base else None
    for leaf, place in zip(leaves, places, strict=True):
        if leaf.portrait:
            traits.append(leaf.portrait.traits)
            shapes.append(_points(leaf.portrait.outline[::4]))
        elif base:
            traits.append({name: values[place] for name, values in base.traits.items()})
            shapes.append(base.shapes[place])
    for index in range(len(study.labels)):
        members = np.flatnonzero(study.classes == index)
        pictured = [place for place in members if leaves[place].portrait]
        drawn = np.array([portrait.outline for place in pictured if (portrait := leaves[place].portrait)])
        if base and 2 * len(drawn) < len(members):
            earlier = np.bincount(base.classes[places[members][places[members] >= 0]]).argmax()
            means.append(base.outlines[earlier])
            typical.append(base.typical[earlier])
        else:
            mean, spread = outlines.mean_outline(drawn)
            means.append(_points(mean, spread))
            typical.append(_points(drawn[typical_leaf([leaves[place] for place in pictured], positions[pictured])]))
    return traits, shapes, means, typical


def typical_leaf(leaves: list[Specimen], positions: Array) -> int:
    """The nearest to the class's mean as the classifier sees it, of the photos that every method accepts.

    The outline nearest to the mean outline is no good: of deeply lobed leaves it picks the one with the worst mask.
    """
    return int(np.argmax(positions @ positions.mean(axis=0) - 2 * np.array([bool(leaf.rejected) for leaf in leaves])))


def _points(outline: Array, *more: Array) -> Array:
    """Rounded, and with no negative zero: the last bits differ between runs, and the same photos give one file."""
    return np.column_stack([outline.real, outline.imag, *more]).round(6) + 0.0
