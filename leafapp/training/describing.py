"""From specimens to a table of feature rows per method, changed copies included."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from leafapp.arrays import Array
from leafapp.features import leaf, outline, shape
from leafapp.methods import METHODS, Method
from leafapp.model.atlas import OUTLINE_POINTS
from leafapp.model.specimen import Specimen, unpack
from leafapp.parallel import in_order
from leafapp.progress import Progress, counted, silent
from leafapp.training.changes import changed_cutout
from leafapp.training.intake import seed_of


@dataclass(frozen=True)
class Description:
    rows: dict[Method, Array]  # the photo's features, then its copies'; NaN where the method found nothing
    own: Array  # `classic`'s features of the kept cut-out
    measurements: Array
    portrait: Array


@dataclass(frozen=True)
class Table:
    """One method's feature rows."""

    rows: Array
    photo: Array  # which photo each row came from
    original: Array  # False for a changed copy
    trusted: Array  # False where the method must abstain, and has nothing to learn


@dataclass(frozen=True)
class Study:
    """A labelled set, ready to train on."""

    specimens: Sequence[Specimen]
    descriptions: Sequence[Description]

    @property
    def labels(self) -> list[str]:
        return sorted({each.label for each in self.specimens})

    @property
    def classes(self) -> Array:
        index = {label: place for place, label in enumerate(self.labels)}
        return np.array([index[each.label] for each in self.specimens])

    @property
    def plants(self) -> Array:
        return np.array([each.plant for each in self.specimens], dtype=object)

    @property
    def methods(self) -> list[Method]:
        return [method for method in METHODS if method in self.descriptions[0].rows]

    def table(self, method: Method) -> Table:
        blocks = [each.rows[method] for each in self.descriptions]
        rows = np.vstack(blocks)
        photo = np.repeat(np.arange(len(blocks)), [len(block) for block in blocks])
        original = np.diff(photo, prepend=-1) > 0
        trusted = np.array([method == "hybrid" or each.plain for each in self.specimens])[photo]
        if method == "classic":  # its copies are made from the kept cut-out, which is sound on any background
            trusted |= ~original
        found = ~np.isnan(rows[:, 0])
        return Table(rows[found], photo[found], original[found], trusted[found])


def copies_for(photos: int) -> int:
    """Few photos get more copies: they need them more, and can afford them."""
    return int(np.clip(2500 // photos, 2, 8))


def describe(specimen: Specimen, copies: int, hybrid: bool) -> Description:
    rng = np.random.default_rng([seed_of(specimen.cutout), 1])
    cutout = unpack(specimen.cutout)
    rows: dict[Method, list[Array]] = {"classic": [], "hybrid": []}
    for index in range(1 + copies):
        view = changed_cutout(cutout, rng) if index else cutout
        rows["classic"].append(leaf.classic(view))
        if hybrid:
            rows["hybrid"].append(leaf.hybrid(view, rows["classic"][-1]))
    own = rows["classic"][0]
    if specimen.plain_cutout != specimen.cutout:
        rows["classic"][0] = leaf.classic(unpack(specimen.plain_cutout)) if specimen.plain_cutout else own * np.nan
    tables = {method: np.array(values, np.float32) for method, values in rows.items() if values}
    measurements = np.array(astuple(shape.measure(cutout.mask, outline.curve(cutout.mask))))
    return Description(tables | specimen.papers, own, measurements, outline.portrait(cutout.mask, OUTLINE_POINTS))


def describe_all(
    specimens: Sequence[Specimen],
    hybrid: bool,
    jobs: int | None = None,
    progress: Progress = silent,
    copies: int | None = None,
) -> Study:
    count = copies_for(len(specimens)) if copies is None else copies
    described = in_order(lambda each: describe(each, count, hybrid), specimens, jobs)
    return Study(specimens, list(counted(described, len(specimens), "describing", progress)))
