"""A measured leaf, and the tables that hold many."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Literal

from leafapp.arrays import Array
from leafapp.errors import PhotoError
from leafapp.features import kinds
from leafapp.messages import translate
from leafapp.plots.leaf_pictures import LeafPicture
from leafapp.segmentation.scale import Source
from leafapp.service.upright_leaf import UprightLeaf
from leafapp.tables import Row, csv_file, csv_line
from leafapp.traits import shape
from leafapp.traits.measured_leaf import SIZES, Sizes
from leafapp.traits.shape import ShapeTraits

FEATURES = {feature.name: feature for feature in (kinds.WAVELETS, kinds.SHAPE, kinds.EMBEDDING)}
_BOX = ("left", "top", "right", "bottom")
_RELEASED = 8  # the first traits keep their columns, before the box
_OF_SCALE = ("no_scale", "no_paper", "no_dpi", "dpi_ignored", "markers_disagree")  # flags that a ruler lifts


@dataclass(frozen=True, kw_only=True)
class Measured:
    """One leaf, or a photo that gave none. Each key of `row()` is an attribute too."""

    file: str
    verdict: Literal["measured", "no_leaf", "error", "left_out"]
    leaf: int | None = None  # from 1, in reading order
    variety: str | None = None
    plant: str | None = None
    flags: tuple[str, ...] = ()
    scale: Source | None = None
    px_per_cm: float | None = None
    measurements: ShapeTraits | None = None
    sizes: Sizes = field(default_factory=Sizes)
    shape: str | None = None
    tip_shape: str | None = None
    base_shape: str | None = None
    margin: str | None = None
    method: str | None = None  # that looked for the photo's leaves
    passed_over: int | None = None  # the things in the whole photo that were seen and not measured
    corrected: Literal["left_out", "turned"] | None = None
    area_px: int | None = None  # in pixels of the upright photo at full size, as are all places
    holes_px: int | None = None
    box: tuple[int, ...] | None = None  # left, top, right, bottom
    base_x: float | None = None
    base_y: float | None = None
    tip_x: float | None = None
    tip_y: float | None = None
    outline: Array | None = field(default=None, repr=False, compare=False)  # (256, 2), in blade lengths
    features: dict[str, Array | None] = field(default_factory=dict, repr=False, compare=False)
    upright: UprightLeaf | None = field(default=None, repr=False, compare=False)  # only by `MeasureConfig.describe`
    in_pixels: Sizes | None = field(default=None, repr=False, compare=False)  # unless perspective was undone
    turned: "Measured | None" = field(default=None, repr=False, compare=False)  # with its base and tip swapped
    backdrop: Array | None = field(default=None, repr=False, compare=False)  # of its photo
    fault: PhotoError | None = field(default=None, repr=False, compare=False)

    @property
    def error(self) -> str | None:
        return str(self.fault) if self.fault else None

    @property
    def traits(self) -> dict[str, float | None]:
        return asdict(self.sizes) | asdict(self.measurements or ShapeTraits())

    @property
    def whose(self) -> dict[str, Any]:
        return {"file": self.file, "leaf": self.leaf, "variety": self.variety, "plant": self.plant}

    @property
    def picture(self) -> LeafPicture | None:
        """Tip up, and in centimetres where there is a scale."""
        return self.upright.appearance().picture.at(self.px_per_cm) if self.upright else None

    @property
    def vector(self) -> Array | None:
        return self.upright.appearance().vector if self.upright else None

    @property
    def words(self) -> dict[str, str | None]:
        """The botanist's, by part."""
        return {"shape": self.shape, "tip": self.tip_shape, "base": self.base_shape, "margin": self.margin}

    def terms(self, language: str = "en") -> str:
        told = {part: translate(f"term.{word}", language) for part, word in self.words.items() if word}
        return "; ".join(translate(f"measuring.term_{part}", language, word=word) for part, word in told.items())

    def passed(self, language: str = "en") -> str:
        return translate("measuring.passed_over", language, count=self.passed_over) if self.passed_over else ""

    def by_ruler(self, px_per_cm: float) -> "Measured":
        if self.in_pixels is None:
            return self
        return replace(
            self,
            scale="ruler",
            px_per_cm=px_per_cm,
            sizes=self.in_pixels.divided(px_per_cm),
            flags=tuple(flag for flag in self.flags if flag not in _OF_SCALE),
            turned=self.turned and self.turned.by_ruler(px_per_cm),
        )

    def left_out(self) -> "Measured":
        """Its number and its place, with no value that a spreadsheet could average."""
        kept = ("file", "leaf", "variety", "plant", "box", "method", "passed_over", "backdrop")
        return Measured(
            verdict="left_out",
            corrected="left_out",
            features=dict.fromkeys(self.features),
            **{name: getattr(self, name) for name in kept},
        )

    def to_dict(self) -> dict[str, object]:
        """The object of `--format jsonl`."""
        traits = self.traits
        places = ("holes_px", "base_x", "base_y", "tip_x", "tip_y")
        words = ("shape", "tip_shape", "base_shape", "margin", "method", "passed_over", "corrected")
        row = {
            "file": self.file,
            "verdict": self.verdict,
            **{name: traits[name] for name in shape.NAMES[:_RELEASED]},
            "area_px": self.area_px,
            **dict(zip(_BOX, self.box or [None] * 4, strict=True)),
            "error": self.error,
            **self.whose,
            "flags": list(self.flags),
            "scale": self.scale,
            "px_per_cm": self.px_per_cm,
            **traits,
            **{name: getattr(self, name) for name in places + words},
        }
        for name, values in self.features.items():
            numbers = [None] * FEATURES[name].size if values is None else values.tolist()
            row |= {f"{name}_{place}": number for place, number in enumerate(numbers, 1)}
        return row

    def row(self) -> Row:
        """The same for a table."""
        return self.to_dict() | {"flags": " ".join(self.flags)}

    def __getattr__(self, name: str) -> object:
        if name in SIZES or name in shape.NAMES:
            return self.traits[name]
        if name in _BOX:
            return self.box[_BOX.index(name)] if self.box else None
        raise AttributeError(name)


def leaf_table(rows: Iterable[Measured]) -> bytes:
    """CSV for a spreadsheet: whose leaf it is and its sizes come first."""
    first = ("verdict", "flags", "scale", *SIZES)
    return csv_file([row.whose | dict.fromkeys(first) | dict(row.row()) for row in rows])


def outline_table(rows: Iterable[Measured]) -> bytes:
    """CSV with a line per point."""
    lines = [csv_line(("file", "leaf", "variety", "plant", "point", "x", "y"))]
    for row in rows:
        whose = csv_line(row.whose.values()).removesuffix("\n")
        points = [] if row.outline is None else row.outline.tolist()
        lines += [f"{whose},{place},{x:z.5f},{y:z.5f}\n" for place, (x, y) in enumerate(points, 1)]
    return "".join(lines).encode("utf-8-sig")
