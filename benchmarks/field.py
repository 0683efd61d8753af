"""The shipped models on photos that did not train them: other people's, other species, no leaf, and the masks."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from leafapp.model.analysis import Analysis
from leafapp.model.figures import tally

import leafapp
from benchmarks.common import arguments, table
from leafapp.model.identification import Answer, judge
from leafapp.model.model import Model
from leafapp.parallel import in_order
from leafapp.photos.reading import upright_size
from leafapp.records import Share
from leafapp.segmentation import masks
from leafapp.settings import PaperSettings
from leafapp.training import folds
from leafapp.training.evaluation import held_out_answers, tally_answers
from leafapp.training.learning import Learner
from shipping import sets, studies

Rows = Iterator[Sequence[object]]


def share(flags: list[bool]) -> Share:
    return Share.true(np.array(flags))


def answers(model: Model, files: list[Path]) -> list[dict[Method, Answer]]:
    def one(file: Path) -> dict[Method, Answer]:
        analysis = Analysis(file.read_bytes())
        return {method: judge(model, method, [analysis], str(file)) for method in METHODS}

    return list(in_order(one, files))


def other_people(data: Path) -> None:
    model, files = leafapp.load_model("tropical"), sets.photos(data / "other_people")
    analyses = [Analysis(file.read_bytes()) for file in files]
    truth = np.array([model.labels.index(file.parent.name) for file in files])
    sources = np.array([file.name.split("_")[0] for file in files])
    judged = list(in_order(lambda photo: {way: judge(model, way, [photo], "") for way in METHODS}, analyses))
    groups = defaultdict(list)
    for index, key in enumerate(zip(truth, sources, strict=True)):
        groups[key].append(index)
    rng = np.random.default_rng(0)
    # Each photo leads one trio, so that trios weigh the species as the single photos do.
    trios = [
        [i, *rng.choice([j for j in group if j != i], 2, replace=False)] for group in groups.values() for i in group
    ]
    combined = [judge(model, "hybrid", [analyses[index] for index in trio], "") for trio in trios]
    cases = {f"`{way}`": (truth, [each[way] for each in judged]) for way in METHODS}
    cases["`hybrid`, three leaves"] = truth[[trio[0] for trio in trios]], combined
    for source in sorted(set(sources)):
        chosen = np.flatnonzero(sources == source)
        cases[f"`hybrid`, source `{source}`"] = truth[chosen], [judged[index]["hybrid"] for index in chosen]
    tallies = {name: tally_answers(model, *case) for name, case in cases.items()}
    table(
        ["`other_people`", "Right first time", "Among three", "`identified`", "Of those, right"],
        [
            (name, each.accuracy, each.among_three, each.identified, each.identified_right)
            for name, each in tallies.items()
        ],
    )
    print("\nno_leaf:", share([each["hybrid"].verdict == "no_leaf" for each in judged]))
    print(
        "claimed confidence: right",
        [f"{part.confidence:.0%}: {part.right}/{part.photos}" for part in tallies["`hybrid`"].calibration],
    )


def own_sets(data: Path) -> Rows:
    """What `leafapp evaluate` gives for each set, then the figures in the `tropical` model's file."""
    results = {}
    for name in ("tropical", "grapevine"):
        study = studies.study(data, name)
        split = folds.assign(study.classes, study.plants)
        for method in METHODS[:2]:
            chances, identified, _ = held_out_answers(Learner.of(study, method, PaperSettings()), split, None)
            results[f"`{name}`", method] = tally(study.classes, chances, identified)
    results["`tropical` and `tropical_more`", "hybrid"] = (
        leafapp.load_model("tropical").manifest.methods["hybrid"].figures
    )
    for (name, method), each in results.items():
        yield name, f"`{method}`", each.accuracy, each.identified, each.identified_right


def strangers(data: Path) -> Rows:
    uci = [file for file in sets.photos(data / "uci_leaf") if "Nerium" not in file.parent.name]
    cases = [
        ("tropical", "`other_species`", sets.photos(data / "other_species")),
        ("tropical", "`uci_leaf` without oleander", uci),
        ("tropical", "`not_leaf`, the part kept aside", sets.kept_aside(data / "not_leaf")),
        ("tropical", "`bean_field`, the part kept aside", sets.kept_aside(data / "bean_field")),
        ("grapevine", "`tropical`, every 20th", sets.photos(data / "tropical")[::20]),
    ]
    for model, name, files in cases:
        judged = answers(leafapp.load_model(model), files)
        verdicts = [
            share([each["hybrid"].verdict == verdict for each in judged])
            for verdict in ("identified", "unknown", "no_leaf")
        ]
        others = " / ".join(str(sum(each[way].verdict == "identified" for each in judged)) for way in METHODS[1:])
        yield f"`{model}`", name, *verdicts, others


def finders(data: Path) -> Rows:
    def overlap(pair: tuple[Path, Path]) -> list[float]:
        analysis, boxed = Analysis(pair[0].read_bytes()), pair[1].suffix == ".xml"
        if boxed:
            scale = analysis.photo.shape[1] / upright_size(pair[0].read_bytes())[0]
            box = {
                edge.tag: round(float(edge.text or 0) * scale)
                for edge in ElementTree.parse(pair[1]).findall(".//bndbox/*")
            }
            truth = np.zeros(analysis.photo.shape[:2], bool)
            truth[box["ymin"] : box["ymax"], box["xmin"] : box["xmax"]] = True
        else:
            truth = sets.read(pair[1])[..., 0] > 127
        scores = []
        for method in METHODS[:2]:
            mask = np.zeros_like(truth)
            if found := analysis.found(method):
                mask[masks.around(found.mask) if boxed else found.mask] = True
            scores.append(masks.iou(mask, truth))
        return scores

    uci = [(file, data / "uci_leaf_masks" / f"{file.stem}.png") for file in sets.photos(data / "uci_leaf")]
    coffee = sets.kept_aside(data / "coffee" / "photos")
    for name, pairs in {
        "`uci_leaf_masks`": [pair for pair in uci if pair[1].exists()],
        "`coffee`, the part kept aside": [(file, data / "coffee" / "masks" / f"{file.stem}.png") for file in coffee],
        "`field_boxes`, box IoU": [(file, file.with_suffix(".xml")) for file in sets.photos(data / "field_boxes")],
    }.items():
        yield name, len(pairs), *(f"{mean:.3f}" for mean in np.mean(list(in_order(overlap, pairs)), axis=0))


if __name__ == "__main__":
    folder, parts = arguments(__doc__, ["other_people", "own", "strangers", "masks"])
    if "other_people" in parts:
        other_people(folder)
    if "own" in parts:
        table(["Set", "Method", "Right first time", "`identified`", "Of those, right"], own_sets(folder))
    if "strangers" in parts:
        table(
            ["Model", "Photos", "`identified`", "`unknown`", "`no_leaf`", "Named by the other three"],
            strangers(folder),
        )
    if "masks" in parts:
        table(["Mean IoU", "Photos", "Learned finder", "Plain finder"], finders(folder))
