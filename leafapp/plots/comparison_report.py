"""The one report of a comparison: the command writes it as files, and the Compare page shows the same body."""

import json
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

import scipy
from markupsafe import Markup
from plotly.offline import get_plotlyjs

import leafapp
from leafapp.datasets.names import listed
from leafapp.messages import translate
from leafapp.plots import maps, print_style
from leafapp.plots.comparison_figures import Figures, p_text, trait_label
from leafapp.plots.leaf_pictures import LeafPicture, LeafRow, side_by_side, templates
from leafapp.plots.maps import ScatterMap
from leafapp.plots.print_style import PrintFigure
from leafapp.statistics import likeness
from leafapp.statistics.descriptions import Description
from leafapp.statistics.findings import MOST_VARIETIES, Findings
from leafapp.statistics.trait_tests import ALPHA, ENOUGH, RESAMPLES, Group, TraitTest
from leafapp.tables import csv_file
from leafapp.traits.stored_traits import Traits

_TOLD = 8  # differences put into words
_TAPPED = Markup('<figure><img src="{}" alt=""><figcaption>{}</figcaption></figure>')


@cache
def stylesheet() -> Markup:
    return Markup(templates().get_template("comparison.css").render())


@dataclass(frozen=True, kw_only=True)
class Report:
    findings: Findings
    language: str = "en"
    origin: str = ""  # the sentences of the methods paragraph that say how the leaves were measured
    alarms: Sequence[str] = ()  # stand above the findings
    notes: Sequence[str] = ()
    left_out: Sequence[tuple[str, str]] = ()  # a name, and why
    typical: Sequence[LeafRow] = ()  # by variety
    picture: Callable[[int], list[tuple[LeafPicture, str]]] = (
        lambda _: []
    )  # of a leaf, with its caption, if one is kept
    more_maps: Sequence[ScatterMap] = ()
    more_figures: Sequence[PrintFigure] = ()
    leaf: Traits | None = None  # shown over the varieties; in no table

    def translate(self, key: str, **values: object) -> str:
        return translate(key, self.language, **values)

    @property
    def tested(self) -> bool:
        """Whether there are few enough varieties for the tests of traits."""
        return len(self.findings.varieties) <= MOST_VARIETIES

    @property
    def warnings(self) -> list[str]:
        findings = self.findings
        told = [] if findings.units == "plants" else [self.translate(f"comparison.warning_{findings.units}")]
        counts = dict(zip(findings.varieties, findings.counts, strict=True))
        if single := [name for name, count in counts.items() if count == 1]:
            told.append(self.translate("comparison.warning_single", names=listed(single, MOST_VARIETIES)))
        if few := [name for name, count in counts.items() if 1 < count < ENOUGH]:
            told.append(self.translate("comparison.warning_few", names=listed(few, MOST_VARIETIES), enough=ENOUGH))
        return [*told, *self.notes]

    @property
    def headline(self) -> str:
        tested = [test for test in self.findings.tests if test.p is not None]
        if not self.tested:
            return self.translate("comparison.too_many", count=len(self.findings.varieties), most=MOST_VARIETIES)
        if not tested:
            return self.translate("comparison.none_tested")
        return self.translate("comparison.headline", count=sum(test.significant for test in tested), tested=len(tested))

    @property
    def differences(self) -> list[str]:
        """For each of the clearest traits, the two varieties that it parts most."""
        names, sentences = self.findings.varieties, []
        for test in self._strongest:
            if pair := max(
                (pair for pair in test.pairs if pair.significant), key=lambda pair: abs(pair.d), default=None
            ):
                more, less = (pair.first, pair.second) if pair.d > 0 else (pair.second, pair.first)
                words = self.translate(f"trait.{test.trait}", name=names[more], other=names[less])
                sentences.append(f"{words} ({self.translate(f'effect.{pair.effect}')}, d = {abs(pair.d):.1f})")
        return sentences[:_TOLD]

    @property
    def on_likeness(self) -> list[str]:
        """What was found, what too few leaves cannot show, and how often it is wrong."""
        if (found := self.findings.likeness) is None:
            return []
        tentative = {each.name for each in found.accessions if each.tentative}
        told = [
            self.translate("likeness.tentative" if names[0] in tentative else "likeness.alike", names=", ".join(names))
            for names in found.groups
        ]
        few = [each.name for each in found.accessions if each.group is None]
        grouped = len(found.accessions) - len(few) > 1
        if grouped:
            told = [*(told or [self.translate("likeness.all_differ")]), self.translate("likeness.errors")]
        if few:
            told.append(self.translate("likeness.few", names=listed(few, 10), fewest=likeness.FEWEST_LEAVES))
        return told

    @property
    def groups(self) -> list[LeafRow]:
        """A typical leaf of each accession that cannot be told from another."""
        leaves = {name: pictures[0][0] for name, pictures in self.typical if pictures}
        return [
            (f"{self.translate('likeness.group')} {number}", [(leaves[name], name) for name in names if name in leaves])
            for number, names in enumerate(self.findings.likeness.groups if self.findings.likeness else (), 1)
        ]

    def typical_leaf(self, sheet: Description) -> LeafRow:
        return "", self.picture(sheet.leaves[0])

    @property
    def methods(self) -> str:
        findings = self.findings
        sentences = [
            self.origin,
            self.translate(
                f"comparison.methods_{findings.units}",
                leaves=len(findings.sample.classes),
                units=sum(findings.counts),
                varieties=len(findings.varieties),
            ),
            self.translate(
                "comparison.methods_tests" if self.tested else "comparison.methods_nearest",
                tested=sum(test.p is not None for test in findings.tests),
                alpha=ALPHA,
            ),
        ]
        for guard in ("classic", "floor", "pairs"):
            if any(getattr(test, f"p_{guard}") is not None for test in findings.tests):
                sentences.append(self.translate(f"comparison.methods_{guard}"))
        if findings.tree:
            sentences.append(self.translate("comparison.methods_tree", traits=len(findings.tree.traits)))
            if findings.tree.support is not None:
                sentences.append(self.translate("comparison.methods_support", resamples=RESAMPLES))
        if found := findings.shape_map:
            sentences.append(self.translate("comparison.methods_shape", points=len(found.space.mean)))
        if findings.likeness:
            sentences.append(self.translate("comparison.methods_likeness", apart=likeness.APART, slack=likeness.SLACK))
        sentences.append(
            self.translate(
                "comparison.methods_release", release=leafapp.__version__, scipy=scipy.__version__, seed=findings.seed
            )
        )
        return " ".join(filter(None, sentences))

    @property
    def _strongest(self) -> list[TraitTest]:
        return sorted(self.findings.tests, key=lambda test: (not test.significant, -(test.eta_squared or 0)))

    @cached_property
    def maps(self) -> list[ScatterMap]:
        own = maps.likeness_map(self.findings, self.language), maps.shape_map(self.findings, self.language, self.leaf)
        return [each for each in (*own, *self.more_maps) if each]

    def tapped(self, leaves: Sequence[int]) -> Markup:
        """The leaves of a dot on a map."""
        return Markup().join(
            _TAPPED.format(each.uri, caption) for leaf in leaves for each, caption in self.picture(leaf)
        )

    def _figures(self, most_panels: int | None) -> tuple[list[PrintFigure], list[PrintFigure]]:
        """Those of all traits, and those of one each."""
        figures = Figures(self.findings, self.language, self.leaf)
        with print_style.styled():
            overview = figures.outlines(), figures.spreads(), figures.tree(), *self.more_figures
            return [each for each in overview if each], [figures.trait(test) for test in self._strongest[:most_panels]]

    def html(self, most_panels: int | None = None) -> tuple[Markup, Markup]:
        """For within a page, to go with `stylesheet`: what stands above the maps, and what below."""
        return self._html(*self._figures(most_panels), unfolded=False)

    def _html(self, overview: list[PrintFigure], panels: list[PrintFigure], unfolded: bool) -> tuple[Markup, Markup]:
        rows = [
            (trait_label(test.trait, self.language), p_text(test.p_adjusted), test.significant, _cells(test))
            for test in self.findings.tests
        ]
        names = {
            "report": self,
            "translate": self.translate,
            "trait_label": partial(trait_label, language=self.language),
            "side_by_side": lambda rows, *cell: side_by_side(rows, self.language, *cell),
        }
        parts: Any = templates().get_template("comparison.html").make_module(names)
        return parts.lead(), parts.details(overview, panels, rows, unfolded)

    def _page(self, title: str, **parts: object) -> bytes:
        page = templates().get_template("comparison_page.html")
        texts = {"language": self.language, "title": self.translate(title), "translate": self.translate}
        return page.render(**texts, **parts).encode()

    def overlays(self, pictures: Sequence[tuple[str, str, str]]) -> bytes:
        """One page of pictures with names and captions. As files within the set they would pass for a variety."""
        return self._page("comparison.overlays", overlays=pictures)

    def files(self) -> dict[str, bytes]:
        """By path within the output folder. The report holds Plotly itself, and so needs no connection."""
        overview, panels = self._figures(None)
        lead, details = self._html(overview, panels, unfolded=True)
        charts = [each.chart(self.findings.varieties, self.language) for each in self.maps]
        drawn = [
            {"name": each.name, "figure": json.loads(chart.to_json()), "owners": each.owners.tolist()}
            for each, chart in zip(self.maps, charts, strict=True)
        ]
        leaves = [self.tapped([leaf]) for leaf in range(len(self.findings.sample.classes))]
        plotly = Markup(get_plotlyjs())
        tables = self.findings.tables() | {
            "maps": [row for each in self.maps for row in each.rows(self.findings.varieties)]
        }
        files = {
            "report.html": self._page(
                "comparison.title", lead=lead, details=details, maps=drawn, leaves=leaves, plotly=plotly
            ),
            "methods.txt": f"{self.methods}\n".encode(),
            **{f"{name}.csv": csv_file(rows) for name, rows in tables.items() if rows},
        }
        if figures := [*overview, *panels]:
            files["figures.pdf"] = print_style.as_pdf([each.figure for each in figures])
        return files | {f"figures/{each.name}.svg": each.svg.encode() for each in figures}


def _cells(test: TraitTest) -> list[tuple[str, Group]]:
    """Mean ± SD, to two figures of the trait's usual SD."""
    spreads = sorted(group.sd for group in test.groups if group.sd)
    digits = min(4, max(0, 1 - math.floor(math.log10(spreads[len(spreads) // 2])))) if spreads else 2

    def text(group: Group) -> str:
        if group.mean is None:
            return "–"
        mean = f"{group.mean:z.{digits}f}".replace("-", "−")
        return mean if group.sd is None else f"{mean} ± {group.sd:.{digits}f}"

    return [(text(group), group) for group in test.groups]
