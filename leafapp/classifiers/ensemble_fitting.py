"""Training an ensemble."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array
from sklearn.neural_network import MLPClassifier
from sklearn.utils.extmath import randomized_svd

from leafapp.arrays import Array
from leafapp.classifiers import ridge, sources
from leafapp.classifiers.classifier import Fit, Rows
from leafapp.classifiers.ensemble import NETWORK_GAIN, Ensemble, Recipe, Space
from leafapp.classifiers.lvq import CosineGLVQ
from leafapp.classifiers.network import Network, from_perceptron
from leafapp.classifiers.scaling import Scaling

_HIDDEN = 128


def fit(rows: Rows, recipe: Recipe, seed: int) -> Fit:
    rng = np.random.default_rng(seed)
    _, starts, photo, copies = np.unique(rows.photo, return_index=True, return_inverse=True, return_counts=True)
    if recipe.augmentation < 1:
        originals = rows.features[starts[photo]]
        rows = replace(rows, features=originals + recipe.augmentation * (rows.features - originals))
    weights = sources.weights(rows.classes[starts], rows.source[starts])[photo] / copies[photo]
    space = _space(rows, recipe, rng)
    drift = sources.Drift.of(space.place(rows.features), rows.classes, rows.source)
    readout, readout_without = ridge.fit(drift.placed, rows.classes, weights, recipe.ridge)
    ensemble = Ensemble(
        space=space,
        prototypes=CosineGLVQ(recipe.steps).descend(drift.applied(rng), rows.classes, weights),
        network=_backpropagate(drift, rows.classes, weights, recipe, rng),
        readout=readout,
    )
    return Fit(ensemble, without=lambda index: replace(ensemble, readout=readout_without(index)))


def _means(values: Array, groups: Array) -> Array:
    """For each row, the mean of its group."""
    _, group, counts = np.unique(groups, return_inverse=True, return_counts=True)
    sums = csr_array((np.ones(len(group), np.float32), (group, np.arange(len(group))))) @ values
    return (sums / counts[:, None].astype(np.float32))[group]


def _space(rows: Rows, recipe: Recipe, rng: np.random.Generator) -> Space:
    """Standardise, then damp what light, lens and angle do to a leaf, as its augmented copies show."""
    scaling = Scaling.standardising(rows.features)
    scaled = scaling.apply(rows.features)
    moves = scaled - _means(scaled, rows.classes if recipe.within_class else rows.photo)
    moves = moves[rng.permutation(len(moves))[:4000]]
    _, sizes, directions = randomized_svd(moves, recipe.directions, n_iter=2, random_state=0)
    damping = 1 - np.sqrt(recipe.half_variance / (recipe.half_variance + sizes**2 / len(moves)))
    nuisance = (directions * np.sqrt(damping)[:, None]).astype(np.float32)
    return Space(scaling, nuisance, np.ones(scaled.shape[1], np.float32))


def _backpropagate(
    drift: sources.Drift, classes: Array, weights: Array, recipe: Recipe, rng: np.random.Generator
) -> Network:
    """One hidden layer. Every epoch drops other inputs, so that no few features carry a class."""
    count, dropout = len(classes), recipe.dropout
    network = MLPClassifier(
        (_HIDDEN,),
        alpha=recipe.decay,
        batch_size=min(count, 128 if count > 1000 else 48),
        learning_rate_init=recipe.rate,
        random_state=np.random.RandomState(rng.integers(2**31)),
    )
    epochs, late = int(np.clip(60_000 // count, 8, 25)), []
    for epoch in range(epochs):
        kept = (rng.random(drift.placed.shape, np.float32) >= dropout) * np.float32(NETWORK_GAIN / (1 - dropout))
        network.partial_fit(drift.applied(rng) * kept, classes, weights / weights.mean(), np.unique(classes))
        if epoch >= epochs // 2:
            late.append([values.copy() for values in (*network.coefs_, *network.intercepts_)])
    # The mean of the late epochs depends less on the seed than the last one does.
    means = [np.mean(history, axis=0) for history in zip(*late, strict=True)]
    network.coefs_, network.intercepts_ = means[:2], means[2:]
    return from_perceptron(network)
