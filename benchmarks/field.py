"""The targets that matter in the field: other people's photos, and plants that were never taught."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import leafapp
from benchmarks import varieties
from benchmarks.common import arguments, table
from benchmarks.learning import study
from leafapp import methods
from leafapp.arrays import Array, softmax
from leafapp.model import zero_shot
from leafapp.model.metrics import Predictions
from leafapp.parallel import in_order, one_thread_per_photo
from leafapp.records import Share
from leafapp.segmentation.scene import Scene
from leafapp.service.answers import identifier, prepared
from leafapp.training import folds
from leafapp.training.cross_validation import CrossValidator, Trial, fit_all, trials
from leafapp.training.feature_table import FeatureTable
from leafapp.zero_shot import vocabulary
from shipping import sets, studies

# Each row's target, and in brackets what a prototype reached.
TARGETS = {
    "`identified` answers that are right": "99%",
    "`identified`": "62% (57)",
    "`identified`, outside the course": "48%",
    "Right first time": "87% (84)",
    "Right first time, outside the course": "78%",
    "Right first time, mean over species": "77% (74)",
    "Among three": "95% (94)",
    "A species with one source, right first time": "60% (56)",
    "The same, mean over species": "",
    "The same, `identified`, and how many wrongly": "",
    "Leaves among others on the plant, right first time": "92%",
    "A species left out of training, named": "",
    "A poisonous species given a harmless name": "never",
    "The words were asked": "",
}


def words_alone(whole: FeatureTable) -> Predictions:
    """The peer: SigLIP 2 with no training, choosing among the model's species."""
    vectors = np.vstack([leaf.features[zero_shot.FEATURE] for leaf in whole.specimens], dtype=np.float32)
    sentences = vocabulary.load().vectors[np.array([vocabulary.find(info.species) for info in whole.infos])]
    return Predictions(whole.classes, softmax(100 * vectors @ sentences.T), np.full(len(vectors), "unsure"))


def one_source_trials(whole: FeatureTable, split: folds.Folds) -> list[Trial]:
    """For each species of the main source: take all its other photographers away, and test on their photos of it."""
    groups, found = whole.groups, []
    for index in np.unique(groups.classes[split.fold == folds.TRAINS_ALWAYS]):
        tested = (groups.classes == index) & (split.fold >= 0)
        if tested.any():
            training = ~np.isin(groups.photographer, groups.photographer[tested])
            found.append(Trial(training=training, inner=split, tested=tested))
    return found


def column(whole: FeatureTable, said: Predictions, alone: Predictions, outside: Array) -> list[object]:
    metrics = said.metrics()
    poisonous = np.array([info.poisonous for info in whole.infos] + [False])
    toxic = poisonous[said.truth]
    return [
        metrics.identified_right,
        metrics.identified,
        Share.true(said.identified[outside]),
        metrics.accuracy,
        Share.true(said.right[outside]),
        _mean_over_species(said),
        metrics.among_three,
        Share.true(alone.right),
        _mean_over_species(alone),
        f"{alone.identified.mean():.1%}, {np.sum(alone.identified & ~alone.right)}",
        f"{np.sum(toxic & said.identified & ~poisonous[said.guesses])} of {toxic.sum()}",
    ]


def _mean_over_species(said: Predictions) -> str:
    return f"{np.mean([share.rate for share in said.metrics().recall if share.of]):.1%}"


def by_photographers(data: Path) -> None:
    whole = study(data, "tropical")
    split, course = folds.assign(whole.groups), studies.course(data)
    runs, lone = trials(whole, split), one_source_trials(whole, split)
    photographers = {photo.name: photo.photographer for photo in studies.photos(data, "tropical")}
    lone_photos: Array = np.any([trial.tested for trial in lone], axis=0)
    tested = split.fold >= 0
    sources = [*whole.groups.photographer[tested], *(photographers[miss.name] for miss in whole.data.misses)]
    outside = ~np.isin(sources, list(course))
    on_plant = np.array([leaf.on_plant for leaf in whole.specimens])
    columns: dict[str, list[object]] = {}
    for name in ("hybrid", "pocket"):
        validator = CrossValidator.of(whole, methods.get(name))
        fit_all([validator], runs, None)
        list(in_order(validator.fit, [trial.training for trial in lone]))
        rules = validator.rules(runs)
        # A lone species is judged by the calibration of the fold that tests most of its photos.
        lone_rules = [rules[np.bincount(split.fold[trial.tested]).argmax()] for trial in lone]
        for title, words in ((f"`{name}`", True), (f"`{name} --no-words`", False))[: 1 + validator.method.asks_words]:
            outcome, alone = validator.test(runs, rules, words), validator.test(lone, lone_rules, words).predictions
            said = outcome.predictions[tested].with_misses(whole.missed)
            *cells, poison = column(whole, said, alone[lone_photos], outside)
            foliage = Share.true(outcome.predictions.right[tested & on_plant])
            columns[title] = [*cells, foliage, outcome.untaught, poison, f"{outcome.asked[tested].mean():.0%}"]
    peer = words_alone(whole)
    cells = column(whole, peer[tested], peer[lone_photos], outside[: tested.sum()])
    columns["Words alone"] = ["-"] * 3 + cells[3:9] + ["-"] * 5
    print(f"{len(sources)} photos in {split.count} folds by {split.unit}, counted as in the model's file.")
    table(["`tropical`", "Target", *columns], zip(TARGETS, TARGETS.values(), *columns.values(), strict=True))


def strangers(data: Path) -> Iterator[Sequence[object]]:
    """The shipped models, through `identify`. The target for other plants is 4% at most."""
    uci = [file for file in sets.photos(data / "uci_leaf") if "Nerium" not in file.parent.name]
    cases = [
        ("tropical", "`other_species`", sets.photos(data / "other_species")),
        ("tropical", "`uci_leaf` without oleander", uci),
        ("tropical", "`not_leaf`, the part kept aside", sets.kept_aside(data / "not_leaf")),
        ("tropical", "`bean_field`", sets.photos(data / "bean_field")),
        ("tropical", "`potted`", sets.photos(data / "potted")),
        ("grapevine", "`tropical`, every 40th", sets.photos(data / "tropical")[::40]),
    ]
    for model, name, files in cases:
        yield f"`{model}`", name, *named_by_each(model, files)


def named_by_each(model: str, files: list[Path]) -> list[Share]:
    chosen = leafapp.load_model(model)
    ways = [
        prepared(identifier(chosen, "hybrid")),
        identifier(chosen, "hybrid", words=False),
        identifier(chosen, "pocket"),
    ]

    def verdicts(file: Path) -> list[str]:
        shots = [(file.name, Scene(file.read_bytes()))]
        return [way.answer(shots).verdict for way in ways]

    said = np.array(list(in_order(verdicts, files))).T
    return [*(Share.true(each == "identified") for each in said), Share.true(said[0] == "unknown")]


if __name__ == "__main__":
    one_thread_per_photo()
    folder, parts = arguments(__doc__, ["photographers", "strangers", "untaught", "lawn"])
    if "photographers" in parts:
        by_photographers(folder)
    if "strangers" in parts:
        table(
            ["Model", "Photos", "`hybrid` names", "`--no-words`", "`pocket`", "`hybrid`: `unknown`"], strangers(folder)
        )
    if "untaught" in parts:
        varieties.untaught_variety(folder)
    if "lawn" in parts:
        varieties.changed_photos(folder, (varieties.UNCHANGED, varieties.LAWN))
        print("\nTarget: a lawn costs 8 points at most.")
