"""Description sheets, leaves side by side, and the likeness of accessions."""

import base64
import csv
import io
from dataclasses import astuple

import numpy as np
import pytest
from bs4 import BeautifulSoup
from PIL import Image

import leafapp
from benchmarks.rendering import blade, polygon, sheet
from leafapp.plots.comparison_report import Report
from leafapp.statistics import findings
from leafapp.statistics.likeness import likeness, squared_distances
from leafapp.statistics.trait_tests import TraitSample
from tests.helpers import KINDS, saved, unseen, write, zipped


def collection(varieties, leaves=4, apart=0.8):
    """Vectors of accessions whose varieties are these, with one strong direction of nuisance."""
    rng = np.random.default_rng(0)
    classes = np.repeat(np.arange(len(varieties)), leaves)
    centres = apart * rng.normal(size=(max(varieties) + 1, 600))
    nuisance = 0.5 * rng.normal(size=(len(classes), 1)) * rng.normal(size=600)
    vectors = centres[np.array(varieties)[classes]] + rng.normal(size=(len(classes), 600)) + nuisance
    return vectors, classes, tuple(f"a{number}" for number in range(len(varieties)))


@pytest.mark.parametrize(
    ("varieties", "groups"),
    [
        ([0, 1, 2, 1, 1, 3, 0], [("a1", "a3", "a4"), ("a0", "a6")]),
        (list(range(8)), []),
        ([0] * 6, [tuple(f"a{number}" for number in range(6))]),
    ],
)
def test_accessions_of_one_variety_make_a_group(varieties, groups):
    found = likeness(*collection(varieties))
    assert found.groups == groups
    assert all(each.nearest in group for group in groups for each in found.accessions if each.name in group)


@pytest.mark.parametrize("leaves", [3, 4, 12])
def test_the_distance_within_a_variety_is_zero_however_many_leaves(leaves):
    vectors, classes, _ = collection([0] * 24, leaves)
    assert squared_distances(vectors, classes)[np.triu_indices(24, 1)].mean() == pytest.approx(0, abs=0.04)


def test_too_few_leaves_give_a_nearest_and_no_group():
    found = likeness(*collection([0, 1, 0, 1], [4, 4, 2, 1]))
    assert [(each.nearest, each.group) for each in found.accessions] == [
        ("a2", 1),
        ("a3", 2),
        ("a0", None),
        ("a1", None),
    ]
    single = likeness(*collection([0, 1, 0, 1], 1, apart=2))
    assert astuple(single.accessions[0]) == ("a0", 1, "a2", None, None, False)


@pytest.mark.parametrize(("others", "leaves", "tentative"), [(1, 4, True), (1, 8, False), (9, 4, False)])
def test_a_group_that_rests_on_few_leaves_says_so(others, leaves, tentative):
    vectors, classes, names = collection([0, 0, *range(1, others + 1)], leaves)
    sample = TraitSample(varieties=names, classes=classes, plants=-1 + 0 * classes, traits={}, vectors=vectors)
    found = findings.find(sample, 0)
    assert [row["tentative"] for row in found.tables()["likeness"]] == [tentative] * 2 + [False] * others
    assert Report(findings=found).on_likeness[0].startswith("Too few leaves" if tentative else "Cannot be told apart")


def test_over_thirty_accessions_are_described_and_each_is_tested_against_its_nearest():
    vectors, classes, names = collection([number // 2 for number in range(32)])
    teeth = 30 * (classes == 1) + np.tile([0.0, 1, 2, 3], 32)
    words = {"margin": np.where(teeth > 2, "toothed", "entire")}
    sample = TraitSample(
        varieties=names, classes=classes, plants=-1 + 0 * classes, traits={"teeth": teeth}, words=words, vectors=vectors
    )
    found = findings.find(sample, 0)
    assert (found.tests, len(found.likeness.groups)) == ((), 16)
    assert [(each.similar, each.differences) for each in found.descriptions[:3]] == [
        ("a1", ("teeth",)),
        ("a0", ("teeth",)),
        ("a3", ()),
    ]
    assert found.descriptions[0].states == {"margin": {"entire": 3, "toothed": 1}}
    files = Report(findings=found).files()
    assert {"likeness.csv", "descriptions.csv"} <= set(files)
    assert "tests.csv" not in files
    assert "take at most 30" in files["report.html"].decode()


@pytest.mark.slow
def test_a_description_has_the_words_the_sizes_and_a_typical_leaf_to_scale(tmp_path):
    def photo(length, width, turn):
        leaf = polygon(blade(length, width, widest=0.3, point=0.8), stalk=1, px_per_cm=50)
        return saved(sheet([(leaf, 6 + 6j, turn)], 50, (12, 12)))

    files = {f"Large/p{n}/a.png": photo(length, length / 2, 70 * n) for n, length in enumerate((7.6, 8, 8.1, 7.9, 9))}
    files |= {f"Small/p{n}/a.png": photo(4 + n / 20, 1, 200 + 50 * n) for n in range(4)}
    result = leafapp.compare(write(tmp_path / "set", files), tmp_path / "out", px_per_cm=50, method="classic", jobs=1)
    large, small = result.descriptions
    assert (large.states["shape"], small.states["shape"]) == ({"ovate": 5}, {"lanceolate": 4})
    span = large.ranges["length_cm"]
    assert (span.leaves, span.low, span.mean, span.high) == pytest.approx((5, 7.6, 8.12, 9), abs=0.1)
    assert (large.similar, large.leaves[-1], bool(large.differences)) == ("Small", 4, True)

    report = BeautifulSoup((tmp_path / "out/report.html").read_text("utf-8"), "html.parser")
    assert "lanceolate 100%" in report.select(".description")[1].get_text()
    leaves = report.select_one(".leaf-rows")
    bar, cm = float(leaves.select_one(".scale-bar")["style"].partition("* ")[2].partition(")")[0]), 5
    assert f"{cm} cm" in leaves.get_text()
    for picture, length in zip(leaves.select("img"), [8] * 3 + [4] * 3, strict=True):
        alpha = np.array(Image.open(io.BytesIO(base64.b64decode(picture["src"].partition(",")[2]))))[..., 3] > 127
        width = float(picture["style"].partition(": ")[2].partition("%")[0]) / 100 / bar * cm
        assert width * alpha.shape[0] / alpha.shape[1] == pytest.approx(length, rel=0.06)
        assert alpha.sum(axis=1).argmax() > 0.6 * len(alpha)  # the broad end is down


@pytest.mark.slow
def test_a_flat_folder_of_sheets_is_a_set_of_accessions(run, with_backbone, tmp_path):
    def leaves(kind, start):
        pictures = [np.array(Image.open(io.BytesIO(unseen(kind, start + n)))) for n in range(4)]
        return saved(np.vstack([np.hstack(pictures[:2]), np.hstack(pictures[2:])]))

    files = {f"IDN-{number}.png": leaves(KINDS[kind], 4 * number) for number, kind in enumerate((0, 1, 0, 2))}
    result = run("compare", write(tmp_path / "set", files), "--output", tmp_path / "out", "--jobs", 1)
    assert "Too few leaves to say whether these are alike: IDN-0, IDN-2." in result.stdout
    assert "each was taken as one accession" in result.stdout
    rows = list(csv.DictReader((tmp_path / "out/likeness.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["leaves"], row["group"]) for row in rows] == [("4", group) for group in "1213"]
    wrapped = zipped({f"sheets/{name}": data for name, data in list(files.items())[:2]})
    assert leafapp.compare(wrapped, method="classic", jobs=1).varieties == ("IDN-0", "IDN-1")
    with pytest.raises(leafapp.LeafappError, match="at least two"):
        leafapp.compare(write(tmp_path / "one", {f"Aceh/{name}": data for name, data in files.items()}))


def test_a_photo_under_two_varieties_counts_for_neither(tmp_path):
    files = {f"{name}/{n}.jpg": unseen(kind, n) for name, kind in zip("AB", KINDS, strict=False) for n in range(2)}
    result = leafapp.compare(write(tmp_path, files | {"B/copy.jpg": files["A/0.jpg"]}), method="classic", jobs=1)
    assert dict(result.left_out) == {
        "A/0.jpg": "The same photo is also in B, as B/copy.jpg.",
        "B/copy.jpg": "The same photo is also in A, as A/0.jpg.",
    }
