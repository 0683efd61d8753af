"""`leafapp.compare`: varieties side by side, from photos with no training or from what a model keeps of its leaves."""

import io
import logging
import os
import zipfile
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Literal

import numpy as np

from leafapp.arrays import Array
from leafapp.atomic_write import check_free, save
from leafapp.datasets.names import listed
from leafapp.datasets.sets import Labels, PhotoFile, SetSource, in_memory, natural_order, open_set
from leafapp.errors import LeafappError, OutputError, PhotoError, PhotoSetError
from leafapp.messages import LANGUAGES, catalogue, translate
from leafapp.model import fingerprint
from leafapp.model.class_summaries import plant_codes
from leafapp.model.model import Model
from leafapp.model.specimen import unpack
from leafapp.plots import class_maps, print_style
from leafapp.plots.class_maps import Overlay
from leafapp.plots.comparison_report import Report
from leafapp.plots.leaf_pictures import LeafPicture
from leafapp.plots.marker_sheet import marker_sheet
from leafapp.plots.pictures import as_uri
from leafapp.progress import Progress, silent
from leafapp.segmentation.paper import parse_paper
from leafapp.segmentation.scene import Scene
from leafapp.service import corrections, measurement, set_checks
from leafapp.service.arguments import as_path, check_kind, check_work
from leafapp.service.batches import Entry, Place, each_photo
from leafapp.service.corrections import KINDS, Corrections, LeafNames
from leafapp.service.measured import Measured, leaf_table, outline_table
from leafapp.service.measurement import MeasureConfig
from leafapp.service.outputs import writable_file
from leafapp.service.upright_leaf import UprightLeaf
from leafapp.settings import check_choice, check_number
from leafapp.statistics import findings
from leafapp.statistics.descriptions import Description
from leafapp.statistics.findings import MOST_ACCESSIONS, MOST_VARIETIES
from leafapp.statistics.likeness import Likeness
from leafapp.statistics.trait_tests import TraitSample, TraitTest
from leafapp.tables import csv_file
from leafapp.training import backdrops
from leafapp.training.duplicates import Fingerprinted, duplicates
from leafapp.traits import outlines, shape
from leafapp.traits.measured_leaf import SIZES

_TABLES = ("leaves", "outlines", "summary", "tests", "pairs", "mean_outlines", "descriptions", "likeness", "maps")
_WRITTEN = (
    *("report.html", "overlays.html", "methods.txt", "figures.pdf"),
    *(f"{name}.csv" for name in _TABLES),
    *(f"figures/{name}.svg" for name in ("outlines", "spreads", "shape_map", "tree", "trait-*")),
)
_TYPICAL = 3  # leaves of each variety that are shown
TRAITS = (*SIZES, *shape.NAMES)
_log = logging.getLogger("leafapp")


@dataclass(frozen=True)
class Comparison:
    report: Report
    leaves: tuple[Measured, ...] = ()  # every row that was measured, used or not
    unreadable: bool = False  # some file could not be read

    @property
    def varieties(self) -> tuple[str, ...]:
        return self.report.findings.varieties

    @property
    def tests(self) -> tuple[TraitTest, ...]:
        return self.report.findings.tests

    @property
    def descriptions(self) -> tuple[Description, ...]:
        return self.report.findings.descriptions

    @property
    def likeness(self) -> Likeness | None:
        """None without the network."""
        return self.report.findings.likeness

    @property
    def methods(self) -> str:
        return self.report.methods

    @property
    def left_out(self) -> Sequence[tuple[str, str]]:
        return self.report.left_out

    def files(self) -> dict[str, bytes]:
        """The report, its tables and its figures, by path."""
        files = self.report.files()
        if self.leaves:
            files["leaves.csv"] = leaf_table(self.leaves)
            files["outlines.csv"] = outline_table(self.leaves)
        else:
            sample = self.report.findings.sample
            whose = zip(sample.classes.tolist(), sample.plants.tolist(), strict=True)
            files["leaves.csv"] = csv_file(
                [
                    {"file": None, "leaf": at + 1, "variety": sample.varieties[index], "plant": plant + 1 or None}
                    | {name: None if np.isnan(each[at]) else float(each[at]) for name, each in sample.traits.items()}
                    for at, (index, plant) in enumerate(whose)
                ]
            )
        return files

    def as_zip(self) -> bytes:
        data = io.BytesIO()
        with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in self.files().items():
                archive.writestr(path, content)
        return data.getvalue()


def compare(
    source: SetSource,
    output: Place | None = None,
    *,
    all: bool = False,
    paper: str | None = None,
    scan: bool = False,
    dpi: float | None = None,
    px_per_cm: float | None = None,
    leave_out: LeafNames = (),
    turn: LeafNames = (),
    without_traits: str | Iterable[str] = (),
    labels: Labels | None = None,
    layout: str | None = None,
    encoding: str | None = None,
    method: Literal["hybrid", "classic"] = "hybrid",
    lang: str = "en",
    seed: int = 0,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Comparison:
    """Describe varieties or accessions, and find which differ and in what. With `output`, write the report there."""
    sheet = None if paper is None else parse_paper(paper)
    config = MeasureConfig(
        every=all, method=method, paper=sheet, scan=scan, dpi=dpi, px_per_cm=px_per_cm, describe=True
    )
    check_kind("without_traits", without_traits, Iterable)
    without = _known_traits([without_traits] if isinstance(without_traits, str) else without_traits, TRAITS)
    check_choice("lang", lang, LANGUAGES)
    check_number("seed", seed, 0, 2**31, whole=True)
    check_work(jobs, progress)
    folder = None if output is None else as_path("output", output)
    if folder:
        _check_output(folder, overwrite)
    with open_set(source, labels=labels, layout=layout, encoding=encoding, fewest_classes=0) as photos:
        if _are_sheets(photos.photos, source):
            names = accession_names([photo.name for photo in photos.photos])
            named = tuple(replace(photo, label=names[photo.name]) for photo in photos.photos)
            photos, config = replace(photos, photos=named), replace(config, every=True)
        _check_count({photo.label for photo in photos.photos}, MOST_ACCESSIONS)
        set_checks.tell(photos)
        changes = corrections.by_photo([photo.name for photo in photos.photos], leave_out, turn)
        config.prepare(progress)
        batch = [Entry(photo, Path(photo.name), named=True) for photo in photos.photos]
        side = 1000 if len(batch) <= 300 else 500

        def one(entry: Entry, scene: Scene | PhotoError) -> tuple[Sequence[Measured], Fingerprinted | None, str]:
            changed = changes.get(entry.file.name, Corrections())
            if isinstance(scene, PhotoError):
                return changed.apply([measurement.failed(entry.file, scene, config)]), None, ""
            reading = measurement.read(entry.file, scene, config, changed)
            for upright in upright_leaves(reading.rows):
                upright.appearance()  # on this thread
            seen = Fingerprinted(entry.file.name, entry.file.label, fingerprint.of_photo(scene.photo), scene.digest)
            return reading.rows, seen, as_uri(reading.overlay(), side) if folder else ""

        read = list(each_photo(batch, one, jobs, progress))
        copies = {why.name: why for why in duplicates([seen for _, seen, _ in read if seen]).values()}
        if name := min(changes.keys() & copies.keys(), default=""):
            raise LeafappError("error.corrected_copy", file=name, other=copies[name].values["other"])
        passed = [(item.name, item.tell(lang)) for item in photos.passed_over]
        passed += [(name, why.tell(lang)) for name, why in copies.items()]
        read = [each for each in read if each[0][0].file not in copies]
        rows = [row for found, _, _ in read for row in found]
        overlays = [
            (found[0].file, overlay, f"{corrections.caption(found, lang)} {found[0].passed(lang)}")
            for found, _, overlay in read
            if overlay
        ]
        unreadable = any(item.unreadable for item in photos.passed_over) or any(row.fault for row in rows)
    result = replace(of_rows(rows, lang, seed, passed, without), unreadable=unreadable)
    for name, why in result.left_out[len(photos.passed_over) :]:
        _log.warning("%s: %s", name, why)
    if folder:
        files = result.files() | {"overlays.html": result.report.overlays(overlays)}
        for path, content in files.items():
            save(folder / path, content, overwrite=overwrite)
        for stale in set(_earlier(folder)) - {folder / path for path in files} if overwrite else ():
            stale.unlink()
    return result


def _are_sheets(photos: Sequence[PhotoFile], source: SetSource) -> bool:
    """Whether they lie loose, with no variety or plant. A zip of such a folder has that folder around them."""
    is_folder = isinstance(source, str | os.PathLike) and os.path.isdir(source)
    labels = {photo.label for photo in photos}
    return labels == {""} or (len(labels) == 1 and not is_folder and not any(photo.plant for photo in photos))


def accession_names(files: Sequence[str]) -> dict[str, str]:
    """For photos with no variety: each one's stem or, where two share that, its whole name."""
    stems = {file: PurePosixPath(file).stem for file in files}
    counts = Counter(stems.values())
    return {file: stem if counts[stem] == 1 else file for file, stem in stems.items()}


def of_rows(
    rows: Sequence[Measured],
    language: str = "en",
    seed: int = 0,
    passed: Sequence[tuple[str, str]] = (),
    without: Iterable[str] = (),
) -> Comparison:
    """From measured leaves that state their variety. Raises PhotoSetError unless two varieties have a whole leaf."""
    without = _known_traits(without, TRAITS)
    used = [row for row in rows if is_comparable(row)]
    firsts = list({row.file: row for row in rows}.values())  # a row for each photo
    left_out = [
        *passed,
        *(_why_not(row, language) for row in rows if not is_comparable(row)),
        *((row.file, row.passed(language)) for row in firsts if row.passed_over),
    ]
    varieties = tuple(sorted({row.variety or "" for row in used}, key=natural_order))
    _check_count(varieties, MOST_ACCESSIONS)
    classes = np.array([varieties.index(row.variety or "") for row in used])
    traits = [row.traits for row in used]
    sample = TraitSample(
        varieties=varieties,
        classes=classes,
        plants=plant_codes(classes, [row.plant or "" for row in used]),
        traits={name: np.array([each[name] for each in traits], float) for name in TRAITS if name not in without},
        outlines=np.array([row.outline for row in used]) @ [1, 1j],
        words={part: np.array([row.words[part] or "" for row in used], object) for part in used[0].words},
        vectors=np.array([row.vector for row in used]) if all(row.vector is not None for row in used) else None,
    )
    origin = _origin(used, language)
    changed = [*_corrections(rows, language), *_without(without, language)]
    photos = {row.file: row for row in used if row.backdrop is not None}.values()
    background = backdrops.check(
        [in_memory(row.file, b"", row.variety or "", row.plant or "") for row in photos],
        [row.backdrop for row in photos if row.backdrop is not None],
    )
    notes = [*changed, *_notes(used, language)]
    if count := sum(row.passed_over or 0 for row in firsts):
        notes.append(translate("comparison.passed_over", language, count=count))
    if lost := sorted({row.variety for row in rows if row.variety} - set(varieties)):
        notes.append(translate("comparison.lost", language, names=", ".join(lost)))
    if all(row.variety in (row.file, PurePosixPath(row.file).stem) for row in used):
        notes.append(translate("likeness.by_photo", language))
    if sample.vectors is None:
        notes.append(translate("likeness.needs_network", language))

    def picture(leaf: int) -> list[tuple[LeafPicture, str]]:
        row = used[leaf]
        return [(row.picture, f"{row.variety} · {PurePosixPath(row.file).name} #{row.leaf}")] if row.picture else []

    found = findings.find(sample, seed)
    report = Report(
        findings=found,
        typical=[
            (each.variety, [(shown, "") for leaf in each.leaves[:_TYPICAL] for shown, _ in picture(leaf)])
            for each in found.descriptions
        ],
        picture=picture,
        language=language,
        origin=" ".join([*origin, *changed]),
        alarms=background.warnings(language),
        notes=notes,
        left_out=left_out,
    )
    return Comparison(report, tuple(rows))


def upright_leaves(rows: Iterable[Measured]) -> list[UprightLeaf]:
    """Those whose appearance a comparison of these rows will ask for."""
    return [row.upright for row in rows if row.upright and is_comparable(row)]


def is_comparable(row: Measured) -> bool:
    return row.outline is not None and bool(row.variety) and "doubtful" not in row.flags


def traits_of(model: Model) -> list[str]:
    traits = model.summaries.every_trait.items()
    return [name for name, values in traits if f"trait.{name}" in catalogue("en") and np.isfinite(values).any()]


def of_model(
    model: Model,
    chosen: Sequence[int],
    language: str = "en",
    leaf: Overlay | None = None,
    without: Iterable[str] = (),
    *,
    for_owner: bool = False,
) -> Comparison:
    """From what a model keeps of its leaves. It has no sizes, and a format-1 file has no outline for each leaf.

    Only its owner gets the picture of every leaf. Others get the typical ones, and outlines of the rest.
    """
    known = traits_of(model)
    without = _known_traits(without, known)
    summaries, names = model.summaries, model.names(language)
    _check_count(chosen, MOST_VARIETIES)
    members = np.concatenate([np.flatnonzero(summaries.classes == index) for index in chosen])
    shown = [names[index] if names.count(names[index]) == 1 else model.labels[index] for index in chosen]
    compared = set(known) - set(without)
    sample = TraitSample(
        varieties=tuple(shown),
        classes=np.array([list(chosen).index(index) for index in summaries.classes[members]]),
        plants=summaries.plants[members],
        traits={name: values[members] for name, values in summaries.every_trait.items() if name in compared},
        outlines=None if (shapes := summaries.whole_shapes) is None else shapes[members],
    )
    means = {place: _tip_up(summaries.outlines[index]) for place, index in enumerate(chosen)}
    notes = [*_without(without, language), *_flagged((summaries.flags[place] for place in members), language)]
    if sample.outlines is None:
        notes.append(translate("comparison.note_old_model", language))
        leaf = leaf and replace(leaf, traits={})  # its traits were measured by other rules than the file's

    def picture(place: int) -> list[tuple[LeafPicture, str]]:
        name, kept = shown[sample.classes[place]], model.specimens[members[place]].cutout if model.specimens else None
        if kept and for_owner:
            return [(LeafPicture(as_uri(unpack(kept).rgba, 240), 1, 1), name)]
        return (
            [(LeafPicture.of_outline(summaries.shapes[members[place]].astype(float)), name)]
            if len(summaries.shapes)
            else []
        )

    report = Report(
        findings=findings.find(sample, 0, means),
        typical=[(name, _typical(model, index)) for name, index in zip(shown, chosen, strict=True)],
        picture=picture,
        more_maps=[class_maps.leaf_map(model, chosen, language, leaf)],
        more_figures=[class_maps.energies(model, chosen, language, leaf)],
        language=language,
        origin=" ".join(
            [translate("comparison.origin_model", language, name=model.name), *_without(without, language)]
        ),
        alarms=backdrops.of_model(model, [model.labels[index] for index in chosen]).warnings(language),
        notes=notes,
        leaf=leaf,
    )
    return Comparison(report)


def markers(output: Place | None = None, *, paper: str = "a4", lang: str = "en", overwrite: bool = False) -> bytes:
    """The sheet of markers as a PDF, to be printed at its true size."""
    check_choice("lang", lang, LANGUAGES)
    pdf = print_style.as_pdf([marker_sheet(parse_paper(paper), lang)])
    if output is not None:
        save(as_path("output", output), pdf, overwrite=overwrite)
    return pdf


def _known_traits(names: Iterable[str], known: Collection[str]) -> list[str]:
    asked = list(dict.fromkeys(map(str, names)))
    if unknown := [name for name in asked if name not in known]:
        raise LeafappError("error.no_such_trait", names=", ".join(unknown), known=", ".join(known))
    return asked


def _without(traits: Sequence[str], language: str) -> list[str]:
    names = "; ".join(f"{translate(f'measure.{name}', language)} ({name})" for name in traits)
    return [translate("comparison.without", language, names=names)] if traits else []


def _corrections(rows: Sequence[Measured], language: str) -> list[str]:
    leaves = {kind: [f"{row.file} #{row.leaf}" for row in rows if row.corrected == kind] for kind in KINDS}
    return [
        translate(f"comparison.{kind}_leaves", language, count=len(names), names=listed(names, 20))
        for kind, names in leaves.items()
        if names
    ]


def _origin(used: Sequence[Measured], language: str) -> list[str]:
    """How the leaves were measured, for the methods paragraph."""
    scales = [translate(f"scale.{name}", language) for name in dict.fromkeys(row.scale for row in used) if name]
    return [
        translate("comparison.origin_photos", language, photos=len({row.file for row in used})),
        *(
            translate(f"comparison.found_by_{method}", language, count=count)
            for method, count in Counter(row.method for row in used).items()
        ),
        translate(
            "comparison.origin_scale" if scales else "comparison.origin_no_scale", language, sources="; ".join(scales)
        ),
    ]


def _flagged(leaves: Iterable[Sequence[str]], language: str) -> list[str]:
    """From each leaf's flags. A model of a later release may have some that this one cannot tell."""
    return [
        translate("comparison.flagged", language, count=count, flag=translate(f"flag.{flag}", language))
        for flag, count in Counter(flag for flags in leaves for flag in flags).items()
        if f"flag.{flag}" in catalogue("en")
    ]


def _notes(used: Sequence[Measured], language: str) -> list[str]:
    notes = _flagged((row.flags for row in used), language)
    if 0 < (unscaled := sum(row.scale is None for row in used)) < len(used):
        notes.append(translate("comparison.unscaled", language, count=unscaled))
    return notes


def _typical(model: Model, index: int) -> list[tuple[LeafPicture, str]]:
    pictures = [LeafPicture.of_cutout(unpack(each.cutout)) for each in model.examples(index, _TYPICAL) if each.cutout]
    return [(each, "") for each in pictures or [LeafPicture.of_outline(model.summaries.typical[index])]]


def _tip_up(stored: Array) -> tuple[Array, Array]:
    mean = stored[:, :2].astype(float) @ [1, 1j]
    return outlines.symmetric(mean) + 1j * (1 - mean.imag.max()), stored[:, 2].astype(float)


def _check_count(varieties: Iterable[object], most: int) -> None:
    if not 2 <= (count := len(set(varieties))) <= most:
        raise PhotoSetError("error.compare_few" if count < 2 else "error.compare_many", count=count, most=most)


def _check_output(folder: Path, overwrite: bool) -> None:
    if folder.exists() and not folder.is_dir():
        raise OutputError("error.compare_output", path=folder)
    writable_file(folder / "report.html", overwrite)
    for path in _earlier(folder):
        check_free(path, overwrite)


def _earlier(folder: Path) -> list[Path]:
    """The files that another comparison wrote there."""
    return [path for pattern in _WRITTEN for path in folder.glob(pattern)]


def _why_not(row: Measured, language: str) -> tuple[str, str]:
    if row.leaf is None:
        return row.file, row.fault.tell(language) if row.fault else translate("verdict.no_leaf", language)
    name = f"{row.file} #{row.leaf}"
    if row.verdict == "left_out":
        return name, translate("corrected.left_out", language)
    if not row.variety:
        return name, translate("comparison.no_variety", language)
    return name, "; ".join(translate(f"flag.{flag}", language) for flag in row.flags)
