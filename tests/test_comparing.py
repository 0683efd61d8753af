import csv
import io
import zipfile
from itertools import combinations

import matplotlib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import leafapp
from benchmarks.rendering import blade, polygon, sheet
from leafapp.messages import LANGUAGES, catalogue
from leafapp.plots import class_maps, print_style
from leafapp.plots.comparison_report import Report
from leafapp.segmentation.scene import Scene
from leafapp.service import comparisons
from leafapp.statistics import findings
from leafapp.statistics.trait_tests import Pair, TraitSample, cluster, compare_traits, holm, letters
from leafapp.traits import measured_leaf, shape
from tests.helpers import ROOT, saved, unseen, write

WIDTHS = {"Broad <b>$x$": 3.6, "Narrow": 2.2, "Narrow too": 2.2}


def sample(values, classes, plants=None):
    plants = np.full(len(classes), -1) if plants is None else plants
    names = tuple(f"variety {index}" for index in range(max(classes) + 1))
    return TraitSample(varieties=names, classes=np.array(classes), plants=np.array(plants), traits=values)


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def test_the_tests_are_scipys_on_plant_means():
    rng = np.random.default_rng(0)
    means = [rng.normal(centre, 1, count) for centre, count in ((0, 5), (1, 6), (5, 5))]
    plants = np.repeat(np.arange(16), 2)
    values = np.concatenate(means)[plants] + np.tile([-3, 3], 16)
    (test,) = compare_traits(sample({"teeth": values}, np.repeat([0, 1, 2], [10, 12, 10]), plants))
    assert (test.f, test.p) == pytest.approx(tuple(stats.f_oneway(*means, equal_var=False)))
    assert test.p_adjusted == test.p == pytest.approx(stats.f.sf(test.f, test.df_between, test.df_within))
    high = stats.tukey_hsd(*means, equal_var=False).confidence_interval().high[[0, 0, 1], [1, 2, 2]]
    assert [pair.difference + pair.reach for pair in test.pairs] == pytest.approx(high, abs=1e-3)
    classic = stats.f_oneway(*means).statistic
    assert test.eta_squared == pytest.approx(2 * classic / (2 * classic + 13))
    spread = np.sqrt((means[0].var(ddof=1) + means[1].var(ddof=1)) / 2)
    assert test.pairs[0].d == pytest.approx((means[0].mean() - means[1].mean()) / spread)
    assert [(group.n, group.leaves, group.letters) for group in test.groups] == [
        (5, 10, "b"),
        (6, 12, "b"),
        (5, 10, "a"),
    ]


def test_shots_of_one_leaf_find_nothing_more_often_than_chance():
    rng = np.random.default_rng(1)
    plants = np.repeat(np.arange(15), 4)

    def finds(stated):
        traits = {str(name): rng.normal(size=15)[plants] + rng.normal(0, 0.1, 60) for name in range(5)}
        return any(test.significant for test in compare_traits(sample(traits, plants % 3, stated), pairs=False))

    assert 3 <= sum(finds(plants) for _ in range(200)) <= 18
    assert sum(finds(None) for _ in range(20)) > 14


@pytest.mark.parametrize(("counts", "spreads", "least"), [([5, 20, 20], [3, 1, 1], 15), ([3] * 12, [1] * 12, 1)])
def test_like_varieties_differ_no_more_often_than_chance(counts, spreads, least):
    rng, classes = np.random.default_rng(2), np.repeat(np.arange(len(counts)), counts)
    traits = {str(name): rng.normal(10, np.repeat(spreads, counts)) for name in range(500)}
    tests = compare_traits(sample(traits, classes), pairs=False)
    assert least <= sum(max(test.p, test.p_classic or 0) < 0.05 for test in tests) <= 38


@pytest.mark.parametrize("counts", [[2, 10], [3, 10], [3, 10, 10], [3, 10, 10, 10]])
def test_a_few_plants_that_are_alike_by_luck_make_no_finding(counts):
    """Their variety varies three times as much as the others. Among 25 traits, p < 0.002 is a finding."""
    others = [stats.norm.ppf((np.arange(count) + 0.5) / count) for count in counts[1:]]
    values = 10 + np.concatenate([2.5 + 0.1 * np.arange(counts[0]), *others])
    (test,) = compare_traits(sample({"teeth": values}, np.repeat(np.arange(len(counts)), counts)))
    assert test.p < 0.002
    assert test.p_adjusted > 0.002


def test_a_variety_with_no_spread_is_tested_and_one_of_a_single_plant_is_not():
    classes = np.repeat([0, 1, 2, 3], [5, 5, 5, 1])
    teeth = np.array([0.0] * 5 + [38, 40, 42, 41, 39] + [40] * 5 + [90])
    (test,) = compare_traits(sample({"teeth": teeth}, classes))
    assert [(group.letters, group.sd) for group in test.groups] == [("b", 0), ("a", 2.5**0.5), ("a", 0), ("", None)]
    assert (test.df_between, test.df_within) == (2, pytest.approx(8))
    assert np.isfinite([(pair.reach, pair.d) for pair in test.pairs]).all()


def test_holm_and_the_words_for_effects():
    assert holm([0.01, 0.04, 0.03, 0.5]) == pytest.approx([0.04, 0.09, 0.09, 0.5])
    pairs = [Pair(first=0, second=1, difference=d, reach=0, d=d, significant=True) for d in (0.1, 0.3, -0.5, 1.0, 2)]
    assert [pair.effect for pair in pairs] == ["negligible", "small", "medium", "large", "very_large"]


@given(st.sets(st.sampled_from(list(combinations(range(6), 2)))))
def test_groups_share_a_letter_exactly_when_they_do_not_differ(different):
    marks = letters(dict(enumerate([5.0, 4, 3, 2, 1, 0])), sorted(different))
    assert marks[0].startswith("a")
    assert {pair for pair in combinations(range(6), 2) if not set(marks[pair[0]]) & set(marks[pair[1]])} == different


def test_a_trait_with_gaps_or_no_spread_is_not_tested_wrongly():
    traits = {"lobes": np.array([5.0, 5, 3, 3]), "stalk_cm": np.array([1, 2, np.nan, np.nan])}
    tests = compare_traits(sample(traits | {"area_cm2": np.full(4, np.nan)}, [0, 0, 1, 1]))
    assert [(test.trait, test.p_adjusted) for test in tests] == [("lobes", None), ("stalk_cm", None)]


def test_the_dendrogram_joins_the_alike_first():
    classes = np.repeat([0, 1, 2], 8)
    values = np.array([0, 9, 1])[classes] + np.random.default_rng(0).normal(0, 0.3, 24)
    tree = cluster(sample({"teeth": values}, classes), seed=0)
    assert (set(tree.linkage[0, :2]), tree.support[0]) == ({0, 2}, 1)


def test_thirty_varieties_each_have_their_own_look():
    assert len({print_style.colour(place) for place in range(30)}) == 30
    assert len({(look["marker"], look["fillstyle"]) for look in map(print_style.marker, range(30))}) == 30
    classes = np.repeat(np.arange(30), 3)
    found = findings.find(sample({"teeth": classes + np.tile([0, 1, 2.0], 30)}, classes), 0)
    body = "".join(Report(findings=found).html(1))
    assert "variety 29 has more teeth than variety 0" in body
    assert "leaves were taken as independent" in body
    with pytest.raises(leafapp.LeafappError, match="at most 500"):
        leafapp.compare(saved_zip({f"v{index}/a.jpg": b"x" for index in range(501)}), method="classic")


def saved_zip(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        for path, content in files.items():
            archive.writestr(path, content)
    return data.getvalue()


@pytest.mark.slow
def test_the_command_writes_one_report(run, tmp_path):
    rng = np.random.default_rng(0)
    files = {}
    for number, (name, width) in enumerate(WIDTHS.items()):
        for plant in range(3):
            leaves = [polygon(blade(rng.normal(6, 0.1), rng.normal(width, 0.1), 0.4), px_per_cm=50) for _ in "ab"]
            page = sheet([(leaves[0], 4 + 3j, 5), (leaves[1], 4 + 8j, -5)], 40, (8, 11))
            files[f"{number}-{plant}.png"] = saved(page), f"{name},{plant}"
    files["copy.png"] = files["0-0.png"][0], f"{next(iter(WIDTHS))},9"
    rows = "".join(f"{file},{whose}\n" for file, (_, whose) in files.items())
    folder = write(tmp_path / "set", {file: photo for file, (photo, _) in files.items()})
    (tmp_path / "labels.csv").write_text(f"file,variety,plant\n{rows}")
    out, before = tmp_path / "report", dict(matplotlib.rcParams)
    words = ("compare", folder, "--output", out, "--labels", tmp_path / "labels.csv", "--all", "--method", "classic")
    assert run(*words, "--px-per-cm", 40, "--seed", 7, "--jobs", 1).exit_code == 0
    tests = {row["trait"]: row for row in table(out / "tests.csv")}
    assert float(tests["width_cm"]["p_adjusted"]) < 0.001 < 0.05 < float(tests["length_cm"]["p_adjusted"])
    widths = [row for row in table(out / "summary.csv") if row["trait"] == "width_cm"]
    assert [(row["n"], row["leaves"], row["letters"]) for row in widths] == [("3", "6", mark) for mark in "abb"]
    assert [float(row["mean"]) for row in widths] == pytest.approx(list(WIDTHS.values()), abs=0.12)
    assert list(table(out / "leaves.csv")[0])[:4] == ["file", "leaf", "variety", "plant"]
    html = (out / "report.html").read_text("utf-8")
    assert "<b>$x$" not in html
    assert all(text in html for text in ("&lt;b&gt;$x$", "the same photo as", "PC1 (", "plant was the unit"))
    assert f"Leafapp {leafapp.__version__}" in html
    assert (out / "methods.txt").read_text("utf-8").endswith("seed 7.\n")
    assert {"tree", "outlines", "trait-area_cm2"} <= {path.stem for path in (out / "figures").iterdir()}
    assert dict(matplotlib.rcParams) == before
    assert run(*words).exit_code == 2


def test_a_models_classes_with_a_leaf_that_is_in_no_table(small_model):
    model = leafapp.load_model(small_model)
    method = model.method()
    leaf = class_maps.overlay(model, Scene(unseen("Drawn heart")).main(method.segmenter), method)
    result = comparisons.of_model(model, [1, 0], "en", leaf)
    body = "".join(result.report.html(1))
    assert body.count(">Your leaf<") == 2
    assert [(each.name, each.chart(result.varieties, "en").data[-1].name) for each in result.report.maps] == [
        ("shape_map", "Your leaf"),
        ("map", "Your leaf"),
    ]
    assert print_style.INK not in body
    slender = next(test for test in result.tests if test.trait == "slenderness")
    assert [group.letters for group in slender.groups] == ["a", "b"]
    assert result.files()["summary.csv"] == comparisons.of_model(model, [1, 0]).files()["summary.csv"]


def test_only_a_models_owner_gets_the_picture_of_every_leaf(small_model):
    model = leafapp.load_model(small_model)
    for for_owner, kind in ((True, "image/webp"), (False, "image/svg")):
        report = comparisons.of_model(model, [0, 1], for_owner=for_owner).report
        assert kind in report.tapped([7])
        assert [[picture.uri[:15] for picture, _ in row] for _, row in report.typical] == [["data:image/webp"] * 3] * 2


def test_a_released_model_still_compares():
    model = leafapp.load_model(ROOT / "tests/data/format-1.leafapp")
    body = "".join(comparisons.of_model(model, [0, 1], "id").report.html(1))
    assert 'data-figure="outlines"' in body
    assert "rilis lama" in body


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_trait_and_flag_has_its_words(language):
    keys = {
        f"{section}.{name}" for section in ("measure", "unit", "trait") for name in shape.NAMES + measured_leaf.SIZES
    }
    assert keys | {f"flag.{name}" for name in measured_leaf.UNSUPPORTED} <= set(catalogue(language))
