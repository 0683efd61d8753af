"""The four methods beside a no-code trainer on the same folds, and what each kind of feature adds."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.common import arguments, table
from leafapp.arrays import Array
from leafapp.features import leaf
from leafapp.networks import backbone
from leafapp.parallel import in_order
from leafapp.settings import PaperSettings
from leafapp.training import folds
from leafapp.training.describing import Study
from leafapp.training.learning import Learner
from shipping import sets, studies

DRAWS = 20
Guesser = Callable[[Array, Array], Array]  # training flags and test flags to a guess per test photo
Split = tuple[Array, Array]
BLOCKS = {"wavelets": leaf.WAVELETS, "shape": leaf.SHAPE, "embedding": leaf.EMBEDDING}
SUBSETS = (("wavelets",), ("shape",), ("embedding",), ("embedding", "wavelets"), ("embedding", "shape"))


@studies.memory.cache
def whole_photo_embeddings(files: list[Path]) -> Array:
    def embed(file: Path) -> Array:
        tokens = backbone.tokens(sets.read(file))[-1]
        return np.concatenate([tokens[0], tokens[1:].mean(axis=0)])

    return np.array(list(in_order(embed, files)))


def no_code(embeddings: Array, classes: Array) -> Guesser:
    """Our backbone on the whole photo, and a linear layer."""

    def guess(train: Array, test: Array) -> Array:
        linear = make_pipeline(StandardScaler(), LogisticRegression(max_iter=300))
        return linear.fit(embeddings[train], classes[train]).predict(embeddings[test])

    return guess


def ours(learner: Learner, blocks: Sequence[str] = ()) -> Guesser:
    if blocks:  # a constant feature carries nothing
        kept = np.zeros(leaf.HYBRID_WIDTH, np.float32)
        for block in blocks:
            kept[BLOCKS[block]] = 1
        learner = replace(learner, table=replace(learner.table, rows=learner.table.rows * kept))

    def guess(train: Array, test: Array) -> Array:
        rows = test[learner.table.photo] & learner.table.original
        guesses = np.full(len(test), -1)
        guesses[learner.table.photo[rows]] = (
            learner.fit(train).classifier.evidence(learner.table.rows[rows]).scores.argmax(axis=1)
        )
        return guesses[test]

    return guess


def hits(guess: Guesser, classes: Array, splits: list[Split]) -> Array:
    """Per tested photo, how often it was right."""
    right, tested = np.zeros((2, len(classes)))
    for (_, test), guesses in zip(splits, in_order(lambda split: guess(*split), splits), strict=True):
        right[test] += guesses == classes[test]
        tested += test
    return right[tested > 0] / tested[tested > 0]


def cases(data: Path, names: Sequence[str]) -> Iterator[tuple[str, Study, Array, list[Split]]]:
    for name in names:
        parts = ["tropical", "tropical_more", name] if name == "other_people" else [name]
        loaded = [studies.study(data, part) for part in parts]
        study = Study(
            [leaf for each in loaded for leaf in each.specimens], [row for each in loaded for row in each.descriptions]
        )
        files = [[data / part / each.name for each in one.specimens] for part, one in zip(parts, loaded, strict=True)]
        embeddings = np.vstack([whole_photo_embeddings(each) for each in files])
        if name == "other_people":
            test = np.arange(len(embeddings)) >= len(embeddings) - len(files[-1])
            yield "`other_people`", study, embeddings, [(~test, test)]
            continue
        split = folds.assign(study.classes, study.plants)
        tests = [split.fold == fold for fold in range(split.count)]
        yield f"`{name}`", study, embeddings, [(~test, test) for test in tests]
        draws = [(seed, tests[seed % split.count]) for seed in range(DRAWS)]
        yield (
            f"`{name}`, 5 per class",
            study,
            embeddings,
            [(folds.limited(study.classes, ~test, 5, seed), test) for seed, test in draws],
        )


def row(study: Study, embeddings: Array, splits: list[Split]) -> list[str]:
    learners = [Learner.of(study, method, PaperSettings()) for method in METHODS]
    guessers = [*map(ours, learners), no_code(embeddings, study.classes)]
    scores = [hits(guess, study.classes, splits) for guess in guessers]
    scores += [hits(ours(learners[0], blocks), study.classes, splits) for blocks in SUBSETS]
    lead = scores[0] - max(scores[1 : len(guessers)], key=np.mean)
    cells = [f"{100 * score.mean():.1f}" for score in scores]
    cells.insert(len(guessers), f"{100 * lead.mean():+.1f} ± {196 * lead.std() / len(lead) ** 0.5:.1f}")
    return cells


if __name__ == "__main__":
    folder, parts = arguments(__doc__, ["grapevine", "uci_leaf", "tropical", "other_people"])
    columns = [
        "Set",
        *(f"`{method}`" for method in METHODS),
        "No-code",
        "Lead over the next",
        *map(" + ".join, SUBSETS),
    ]
    table(columns, ([case[0], *row(*case[1:])] for case in cases(folder, parts)))
