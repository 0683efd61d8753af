"""Models of varieties: small training sets, a variety that was never taught, and changed photos."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from leafapp.model.analysis import Analysis
from sklearn.metrics import roc_auc_score

from benchmarks.common import arguments, table
from leafapp.arrays import Array, Rgb
from leafapp.parallel import in_order
from leafapp.pixels import encode, resize
from leafapp.records import Share
from leafapp.segmentation import plain
from leafapp.settings import PaperSettings
from leafapp.training import folds
from leafapp.training.describing import Study
from leafapp.training.learning import Learner
from shipping import sets, studies
from shipping.pasting import as_sprite, paste

Rows = Iterator[Sequence[object]]
DRAWS = 10


def learner_for(study: Study, photos: Array) -> Learner:
    places = np.flatnonzero(photos).tolist()
    part = replace(
        study, specimens=[study.specimens[i] for i in places], descriptions=[study.descriptions[i] for i in places]
    )
    return Learner.of(part, "hybrid", PaperSettings())


def originals(study: Study) -> Array:
    return np.array([each.rows["hybrid"][0] for each in study.descriptions])


def small_sets(data: Path) -> Rows:
    """Four classes at random, a few photos of each to train, and the rest to test."""
    for name, per_class in (("grapevine", 3), ("grapevine", 6), ("grapevine", 15), ("uci_leaf", 6)):
        study = studies.study(data, name)

        def draw(seed: int, study: Study = study, per_class: int = per_class) -> tuple[Array, Array, Array]:
            large = np.flatnonzero(np.bincount(study.classes) >= per_class + 3)
            taught = np.isin(study.classes, np.random.default_rng(seed).choice(large, 4, replace=False))
            learner = learner_for(study, taught)
            train = folds.limited(learner.classes, np.ones(taught.sum(), bool), per_class, seed)
            fit, calibration = learner.train(train)
            chances, identified = learner.answers([(fit.classifier, calibration, ~train)])
            untaught = calibration.identifies(
                calibration.probabilities(fit.classifier.evidence(originals(study)[~taught]))
            )
            return (chances.argmax(axis=1) == learner.classes)[~train], identified[~train], untaught

        right, named, untaught = (np.concatenate(part) for part in zip(*in_order(draw, range(DRAWS)), strict=True))
        yield (
            f"`{name}`, {per_class} of each",
            *(f"{flags.mean():.1%}" if len(flags) else "-" for flags in (right, named, right[named], untaught)),
        )


def untaught_variety(data: Path) -> Rows:
    study = studies.study(data, "grapevine")

    def without(index: int) -> Sequence[object]:
        learner = learner_for(study, study.classes != index)
        test = folds.assign(learner.classes, learner.plants).fold == 0
        fit, calibration = learner.train(~test)
        known, identified = learner.answers([(fit.classifier, calibration, test)])
        stranger = calibration.probabilities(fit.classifier.evidence(originals(study)[study.classes == index]))
        confidence = np.concatenate([known[test].max(axis=1), stranger.max(axis=1)])
        area = roc_auc_score(np.arange(len(confidence)) < test.sum(), confidence)
        return (
            study.labels[index],
            Share.true(calibration.identifies(stranger)),
            f"{area:.2f}",
            Share.true(identified[test]),
        )

    return in_order(without, range(len(study.labels)))


def photo_changes(data: Path) -> dict[str, Callable[[Rgb, np.random.Generator], Rgb]]:
    """Written apart from training's changed copies, and applied to the whole photo, before the finder."""
    grounds = [sets.read(path) for path in sets.kept_aside(data / "backgrounds") if path.name.startswith("ground")]

    green = [bool(np.mean(2.0 * each[..., 1] - each[..., 0] - each[..., 2]) > 15) for each in grounds]
    lawns, floors = (
        [each for each, is_green in zip(grounds, green, strict=True) if is_green == wanted] for wanted in (True, False)
    )

    def warp(photo: Rgb, matrix: Array) -> Rgb:
        return cv2.warpPerspective(
            photo, matrix, photo.shape[1::-1], flags=cv2.INTER_CUBIC, borderValue=(255, 255, 255)
        )

    def turned(photo: Rgb, rng: np.random.Generator) -> Rgb:
        return warp(photo, np.vstack([cv2.getRotationMatrix2D((255, 255), rng.uniform(0, 360), 0.9), [0, 0, 1]]))

    def tilted(photo: Rgb, rng: np.random.Generator) -> Rgb:
        corners = np.array([[0, 0], [511, 0], [511, 511], [0, 511]], np.float32)
        seen = np.array([[55, 50], [456, 50], [511, 470], [0, 470]], np.float32)  # about 30° off square
        return warp(
            np.ascontiguousarray(np.rot90(photo, int(rng.integers(4)))), cv2.getPerspectiveTransform(corners, seen)
        )

    def pasted(backdrops: list[Rgb], photo: Rgb, rng: np.random.Generator) -> Rgb:
        canvas, found = resize(backdrops[rng.integers(len(backdrops))], 640, 640).astype(np.float32), plain.find(photo)
        if found:
            paste(canvas, as_sprite(photo, found.mask, 511), np.array([0.5, 0.5]), 0.62, rng)
        return canvas.astype(np.uint8)

    return {
        "as taken": lambda photo, _: photo,
        "turned": turned,
        "tilted": tilted,
        "warm-lit": lambda photo, _: np.clip(photo * [1.12, 0.97, 0.72], 0, 255).astype(np.uint8),
        "blurred (σ 1.5 px)": lambda photo, _: cv2.GaussianBlur(photo, (0, 0), 1.5),
        "pasted on a floor: stone, wood or soil": partial(pasted, floors),
        "pasted on a lawn": partial(pasted, lawns),
    }


def changed_photos(data: Path) -> Rows:
    """Every photo, judged by the fold's model that did not see it."""
    study = studies.study(data, "grapevine")
    learner, split = Learner.of(study, "hybrid", PaperSettings()), folds.assign(study.classes, study.plants)
    judges = list(in_order(lambda fold: learner.train(split.fold != fold), range(split.count)))
    for name, change in photo_changes(data).items():

        def outcome(index: int, change: Callable[[Rgb, np.random.Generator], Rgb] = change) -> tuple[bool, bool]:
            photo = change(sets.read(data / "grapevine" / study.specimens[index].name), np.random.default_rng(index))
            analysis = Analysis(encode(photo, quality=92))
            if (features := analysis.features("hybrid", learner.settings)) is None:
                return False, False
            fit, calibration = judges[split.fold[index]]
            chances = calibration.probabilities(fit.classifier.evidence(features[None]))
            named = calibration.identifies(chances)[0] and analysis.can_be_trusted("hybrid")
            return chances.argmax() == study.classes[index], named

        right, named = np.array(list(in_order(outcome, range(len(study.specimens))))).T
        yield name, Share.true(right), Share.true(named), Share.true(right[named])


if __name__ == "__main__":
    folder, parts = arguments(__doc__, ["small", "untaught", "changed"])
    if "small" in parts:
        table(
            ["Four classes of", "Right first time", "`identified`", "Of those, right", "Untaught classes named"],
            small_sets(folder),
        )
    if "untaught" in parts:
        table(["Left out", "Still named", "AUROC", "Taught varieties `identified`"], untaught_variety(folder))
    if "changed" in parts:
        table(["`grapevine` photos", "Right first time", "`identified`", "Of those, right"], changed_photos(folder))
