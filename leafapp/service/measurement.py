"""`leafapp.measure`: the leaves of each photo as rows, with their masks, overlays and outlines."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from PIL import Image

from leafapp.arrays import Array, Mask, Rgb
from leafapp.atomic_write import check_free, save
from leafapp.datasets.sets import Labels, PhotoFile, has_picture_name
from leafapp.errors import LeafappError, OutputError, PhotoError
from leafapp.features import kinds
from leafapp.images.decode import read_photo, scan_dpi, upright_size
from leafapp.images.pixels import encode
from leafapp.model.specimen import pack
from leafapp.networks import store
from leafapp.plots import overlay
from leafapp.plots.overlay import Sketch
from leafapp.plots.pictures import captioned
from leafapp.progress import Progress, silent
from leafapp.segmentation import scale
from leafapp.segmentation.leaf import Leaf
from leafapp.segmentation.masks import union
from leafapp.segmentation.paper import Paper, parse_paper
from leafapp.segmentation.patch import Patch
from leafapp.segmentation.scale import CM_PER_INCH, Scale
from leafapp.segmentation.scale_options import ScaleOptions
from leafapp.segmentation.scene import Scene
from leafapp.service import corrections
from leafapp.service.arguments import as_path, check_kind, check_work
from leafapp.service.batches import Entry, Inputs, Place, each_photo, entries
from leafapp.service.corrections import Corrections, LeafNames
from leafapp.service.measured import FEATURES, Measured, outline_table
from leafapp.service.outputs import writable_file
from leafapp.service.upright_leaf import UprightLeaf
from leafapp.settings import check_choice, check_number
from leafapp.training import backdrops
from leafapp.traits.measured_leaf import MeasuredLeaf, Sizes
from leafapp.traits.photo_measurements import Measurements, measure_photo

FULL_SIDE = 6000  # a larger photo is reduced to this, which bounds memory


@dataclass(frozen=True, kw_only=True)
class MeasureConfig:
    """How to measure a photo. Raises LeafappError for options that cannot be followed."""

    every: bool = False
    method: str = "hybrid"
    paper: Paper | None = None
    scan: bool = False
    dpi: float | None = None
    px_per_cm: float | None = None
    features: tuple[str, ...] = ()
    describe: bool = False  # keep each whole leaf's cut-out, for a comparison
    reversible: bool = False  # measure each leaf both ways round, so that it can be turned without its photo

    def __post_init__(self) -> None:
        check_choice("method", self.method, ("hybrid", "classic"))
        check_kind("scan", self.scan, bool)
        for feature in self.features:
            check_choice("features", feature, tuple(FEATURES))
        if self.scan + sum(given is not None for given in (self.paper, self.dpi, self.px_per_cm)) > 1:
            raise LeafappError("error.two_scales")
        for name, value in (("dpi", self.dpi), ("px_per_cm", self.px_per_cm)):
            if value is not None:
                check_number(name, value, 0.01, 1_000_000)

    @property
    def network(self) -> bool:
        return self.method == "hybrid"

    def prepare(self, progress: Progress = silent) -> None:
        if self.network or kinds.EMBEDDING.name in self.features:
            store.BACKBONE.fetch(progress)

    def given(self) -> Scale | None:
        if self.dpi is not None:
            return Scale.uniform("dpi", self.dpi / CM_PER_INCH)
        if self.px_per_cm is not None:
            return Scale.uniform("px_per_cm", self.px_per_cm)
        return None


@dataclass(frozen=True)
class PhotoMeasurement:
    """One photo, measured."""

    rows: tuple[Measured, ...]
    photo: Rgb
    found: Measurements  # with a leaf for each row that has a number
    size: tuple[int, int]  # the upright photo's full width and height

    @property
    def leaves(self) -> list[MeasuredLeaf]:
        """Each the way round that its row has."""
        pairs = zip(self.found.leaves, self.rows, strict=False)
        return [leaf.turned if leaf.turned and row.corrected == "turned" else leaf for leaf, row in pairs]

    def overlay(self) -> Rgb:
        return overlay.numbered(self.photo, Sketch.of(self.photo, self.found), **corrections.numbers(self.rows))

    def mask_file(self) -> bytes:
        """A black and white PNG at the photo's full size."""
        leaves = zip(self.leaves, self.rows, strict=False)
        mask = union(self.photo.shape, ((leaf.window, leaf.mask) for leaf, row in leaves if row.verdict == "measured"))
        picture = Image.fromarray(mask).convert("L").resize(self.size, Image.Resampling.BILINEAR)
        return encode(np.asarray(picture.point(lambda value: 255 if value > 127 else 0)), "PNG")


def measure(
    paths: Inputs,
    *,
    all: bool = False,
    paper: str | None = None,
    scan: bool = False,
    dpi: float | None = None,
    px_per_cm: float | None = None,
    leave_out: LeafNames = (),
    turn: LeafNames = (),
    features: str | Iterable[str] = (),
    masks: Place | None = None,
    overlays: Place | None = None,
    outlines: Place | None = None,
    labels: Labels | None = None,
    layout: str | None = None,
    encoding: str | None = None,
    method: Literal["hybrid", "classic"] = "hybrid",
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Iterator[Measured]:
    """Measure the main leaf of each photo, or `all` of them.

    Masks and overlays are written as you iterate, and the outlines after the last photo. A correction that names no
    leaf of its photo raises LeafappError when that photo's turn comes.
    """
    check_work(jobs, progress)
    check_kind("features", features, Iterable, optional=True)
    names = features.split(",") if isinstance(features, str) else features or ()
    wanted = tuple(dict.fromkeys(str(name).strip() for name in names if name))
    sheet = None if paper is None else parse_paper(paper)
    config = MeasureConfig(
        every=all, method=method, paper=sheet, scan=scan, dpi=dpi, px_per_cm=px_per_cm, features=wanted
    )
    batch = entries(paths, labels, layout, encoding)
    changes = corrections.by_photo([entry.file.name for entry in batch], leave_out, turn)
    batch = [replace(entry, named=True) if entry.file.name in changes else entry for entry in batch]
    mask_paths = _picture_paths(batch, as_path("masks", masks), ".png", overwrite) if masks else {}
    overlay_paths = _picture_paths(batch, as_path("overlays", overlays), ".jpg", overwrite) if overlays else {}
    if outlines:
        writable_file(outlines, overwrite)
    config.prepare(progress)

    def one(entry: Entry, scene: Scene | PhotoError) -> tuple[Sequence[Measured], dict[Path, bytes]]:
        changed = changes.get(entry.file.name, Corrections())
        if isinstance(scene, PhotoError):
            return changed.apply([failed(entry.file, scene, config)]), {}
        reading, pictures = read(entry.file, scene, config, changed), {}
        if masks:
            pictures[mask_paths[entry.file.name]] = reading.mask_file()
        if overlays:
            picture = captioned(reading.overlay(), corrections.caption(reading.rows))
            pictures[overlay_paths[entry.file.name]] = encode(picture)
        return reading.rows, pictures

    def results() -> Iterator[Measured]:
        drawn: list[Measured] = []
        for rows, pictures in each_photo(batch, one, jobs, progress):
            for path, picture in pictures.items():
                save(path, picture, overwrite=overwrite)
            if outlines:
                drawn += rows
            yield from rows
        if outlines:
            save(Path(outlines), outline_table(drawn), overwrite=overwrite)

    return results()


def read(file: PhotoFile, scene: Scene, config: MeasureConfig, changes: Corrections) -> PhotoMeasurement:
    """Measure one photo on its own pixels."""
    data = file.read()
    size = upright_size(data)
    photo = scene.photo if max(size) <= max(scene.photo.shape) else read_photo(data, FULL_SIDE)
    to_full = scale.resizing(photo.shape, size[::-1])
    tag = Scale.uniform("scan_dpi", dpi / CM_PER_INCH) if (dpi := scan_dpi(data)) else None
    given, tagged = (replace(known, to_cm=known.to_cm @ to_full) if known else None for known in (config.given(), tag))
    options = ScaleOptions(given=given, paper=config.paper, tagged=tagged, scan=config.scan)
    both_ways = config.reversible or bool(changes.turned)
    found = measure_photo(photo, scene, options, every=config.every, network=config.network, both_ways=both_ways)
    blank = replace(_blank(file, config), method=config.method, passed_over=len(found.passed_over))
    if not found.leaves:
        return PhotoMeasurement(changes.apply([blank]), photo, found, size)

    small = (Patch.within(leaf.window, leaf.mask).resized(photo.shape, scene.photo.shape) for leaf in found.leaves)
    taken = union(scene.photo.shape, ((each.window, each.mask) for each in small))
    blank = replace(blank, backdrop=backdrops.describe(scene.photo, taken))
    rows = []
    for number, leaf in enumerate(found.leaves, 1):
        row = _row(replace(blank, leaf=number), leaf, found.scale, to_full)
        rows.append(_described(row, leaf, float(to_full[0, 0]), config.network) if config.describe else row)
    reading = PhotoMeasurement(changes.apply(rows), photo, found, size)
    measured = (
        row
        if row.outline is None
        else replace(
            row, features={name: FEATURES[name].of_leaf(_alone(photo[leaf.window], leaf.mask)) for name in row.features}
        )
        for row, leaf in zip(reading.rows, reading.leaves, strict=True)
    )
    return replace(reading, rows=tuple(measured))


def failed(file: PhotoFile, fault: PhotoError, config: MeasureConfig) -> Measured:
    return replace(_blank(file, config), verdict="error", fault=fault)


def _blank(file: PhotoFile, config: MeasureConfig) -> Measured:
    return Measured(
        file=file.name,
        verdict="no_leaf",
        variety=file.label or None,
        plant=file.plant or None,
        features=dict.fromkeys(config.features),
    )


def _row(blank: Measured, leaf: MeasuredLeaf, known: Scale | None, to_full: Array) -> Measured:
    as_photographed = known is None or known.usable is None
    zoom, (rows, columns) = float(to_full[0, 0]), leaf.window
    row = replace(
        blank,
        verdict="measured",
        flags=leaf.flags,
        scale=known.source if known else None,
        turned=_row(blank, leaf.turned, known, to_full) if leaf.turned else None,
        px_per_cm=leaf.px_per_cm * zoom if leaf.px_per_cm else None,
        measurements=leaf.measurements,
        sizes=leaf.in_pixels.divided(leaf.px_per_cm) if leaf.px_per_cm else Sizes(),
        in_pixels=leaf.in_pixels.divided(1 / zoom) if as_photographed else None,
        area_px=round(np.count_nonzero(leaf.mask) * zoom**2),
        holes_px=round(leaf.holes * zoom**2),
        box=tuple(round(edge * zoom) for edge in (columns.start, rows.start, columns.stop, rows.stop)),
    )
    if leaf.outline is not None:
        base, tip = scale.project(to_full, np.array([leaf.base, leaf.tip])).round(1).tolist()
        outline = np.column_stack([leaf.outline.real, leaf.outline.imag])
        row = replace(row, outline=outline, base_x=base.real, base_y=base.imag, tip_x=tip.real, tip_y=tip.imag)
    if terms := leaf.terms:
        row = replace(row, shape=terms.shape, tip_shape=terms.tip, base_shape=terms.base, margin=terms.margin)
    return row


def _described(row: Measured, leaf: MeasuredLeaf, zoom: float, network: bool) -> Measured:
    """`zoom` is the photo's full size over that at which it was measured."""

    def upright(way: MeasuredLeaf) -> UprightLeaf:
        return UprightLeaf(pack(way.square_on.upright()), np.count_nonzero(way.square_on.mask) * zoom**2, network)

    if leaf.outline is None:
        return row
    own, turned = upright(leaf), row.turned
    if turned and leaf.turned:  # what was taken for a stalk is then part of the blade
        turned = replace(turned, upright=upright(leaf.turned) if len(leaf.stalk) else replace(own, upside_down=True))
    return replace(row, upright=own, turned=turned)


def _alone(picture: Rgb, mask: Mask) -> Leaf:
    padded = np.pad(picture, ((4, 4), (4, 4), (0, 0)), "edge")
    return Leaf(photo=padded, mask=np.pad(mask, 4), plain=True, crowded=False, cut_off=False)


def _picture_paths(batch: list[Entry], folder: Path, suffix: str, overwrite: bool) -> dict[str, Path]:
    """`a.jpg` gives `a.png`, or `a.jpg.png` beside an `a.heic`. No picture replaces another, or a photo."""

    def stem(entry: Entry) -> str:
        return str(entry.relative.with_name(entry.relative.stem) if entry.relative.name else "").casefold()

    pictures = Counter(stem(entry) for entry in batch if has_picture_name(entry.file.name))
    sources = {Path(entry.file.name).resolve() for entry in batch}
    targets, taken = {}, set()
    for entry in batch:
        alone = has_picture_name(entry.file.name) and pictures[stem(entry)] == 1
        target = folder / (entry.relative.with_suffix(suffix) if alone else f"{entry.relative}{suffix}")
        if str(target).casefold() in taken or target.resolve() in sources:
            raise OutputError("error.mask_clash", path=target)
        check_free(target, overwrite)
        taken.add(str(target).casefold())
        targets[entry.file.name] = target
    if targets:
        writable_file(target, overwrite)
    return targets
