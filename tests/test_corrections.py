"""A person's corrections, and what a row says of how its leaf was found."""

import base64
import csv
import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import leafapp
from benchmarks import leaves
from benchmarks.rendering import blade, box, photograph, polygon, sheet
from leafapp.service import comparisons, measurement
from leafapp.service.corrections import Corrections
from leafapp.service.measured_photos import SheetReading, config_of
from leafapp.traits.photo_measurements import Measurements
from tests.helpers import saved, write

OPTIONS = {"all": True, "method": "classic", "px_per_cm": 45, "jobs": 1}
WORDS = ("--all", "--method", "classic", "--px-per-cm", 45, "--jobs", 1)
LABEL = polygon(box(3, 1.5), (40, 70, 200))


def pair(width, *others):
    leaf = polygon(blade(6, width, widest=0.3), px_per_cm=50)
    return saved(sheet([(leaf, 4 + 5j, 85), (leaf, 11 + 5j, 95), *others], 45, (15, 14)))


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    files = {f"{name}/p{n}/a.png": pair(wide + n / 10) for name, wide in (("A", 2.4), ("B", 3.4)) for n in range(3)}
    return write(tmp_path_factory.mktemp("set"), files | {"A/p0/a.png": pair(2.4, (LABEL, 7 + 12j, 0))})


def test_a_leaf_is_turned_or_left_out_and_keeps_its_number(photos, tmp_path):
    photo = photos / "B/p1/a.png"
    found = list(leafapp.measure(photo, **OPTIONS))
    files = {"masks": tmp_path, "overlays": tmp_path, "outlines": tmp_path / "o.csv"}
    left_out, turned = leafapp.measure(photo, leave_out="a.png#1", turn=["p1/a.png #2"], **files, **OPTIONS)
    assert (left_out.verdict, left_out.leaf, left_out.box, left_out.area_cm2) == ("left_out", 1, found[0].box, None)
    assert list(left_out.row()) == list(turned.row())
    assert (turned.leaf, turned.corrected, turned.method) == (2, "turned", "classic")
    assert (turned.tip_y, turned.base_y) == pytest.approx((found[1].base_y, found[1].tip_y), abs=6)
    assert turned.widest_at == pytest.approx(1 - found[1].widest_at, abs=0.03)
    assert np.count_nonzero(Image.open(tmp_path / "a.png")) == pytest.approx(turned.area_px, rel=0.01)
    assert Image.open(tmp_path / "a.jpg").height > Image.open(photo).height  # by its caption
    assert {row["leaf"] for row in csv.DictReader(io.StringIO((tmp_path / "o.csv").read_text("utf-8-sig")))} == {"2"}


@pytest.mark.parametrize("option", ["--leave-out", "--turn"])
@pytest.mark.parametrize(
    ("leaf", "cause"),
    [
        ("b.png#1", "not among the photos"),
        ("", "not among the photos"),
        ("a.png#1", "could mean several"),
        ("A/p0/a.png#3", "leaf 3 of"),
        ("A/p0/a.png#0", "leaf 0 of"),
        ("A/p0/a.png", "Say which"),
    ],
)
def test_a_correction_that_names_no_leaf_is_an_error(run, photos, tmp_path, option, leaf, cause):
    for command in (["measure"], ["compare", "--output", tmp_path / "out"]):
        result = run(*command, photos, *WORDS, option, leaf)
        assert (result.exit_code, cause in result.stderr) == (2, True)
    assert not (tmp_path / "out/report.html").exists()


def test_a_correction_of_a_file_that_gives_no_leaf_is_an_error(tmp_path):
    write(tmp_path, {"A/1.png": pair(3), "A/2.png": pair(3), "B/1.png": pair(2), "B/notes.txt": b"text"})
    with pytest.raises(leafapp.LeafappError, match="leaf 1 of"):
        list(leafapp.measure(tmp_path, leave_out="notes.txt", **OPTIONS))
    with pytest.raises(leafapp.LeafappError, match="the same photo as A/1"):
        leafapp.compare(tmp_path, leave_out="2.png#1", **OPTIONS)
    with pytest.raises(leafapp.LeafappError, match="no trait lenght_cm"):
        leafapp.compare(tmp_path, without_traits="lenght_cm", **OPTIONS)


def test_the_report_states_every_correction_and_what_was_passed_over(run, photos, tmp_path):
    changes = ("--leave-out", "A/p1/a.png#2", "--turn", "B/p0/a.png#1", "--without-trait", "width_cm")
    result = run("compare", photos, "--output", tmp_path, *WORDS, *changes)
    read = {path.name: path.read_text("utf-8-sig") for path in tmp_path.glob("*.*") if path.suffix != ".pdf"}
    for text in (result.stdout, read["report.html"], read["methods.txt"]):
        assert all(told in text for told in ("(1): A/p1/a.png #2.", "(1): B/p0/a.png #1.", "(width_cm)"))
    assert "The 11 leaves were averaged" in read["methods.txt"]
    assert "width_cm" not in read["tests.csv"] + read["summary.csv"] + read["pairs.csv"]
    assert all(told in read["overlays.html"] for told in ("Left out: leaf 2.", "Turned round: leaf 1."))
    rows = list(csv.DictReader(io.StringIO(read["leaves.csv"])))
    assert [row["passed_over"] for row in rows] == ["1"] * 2 + ["0"] * 10
    assert [row["corrected"] for row in rows if row["corrected"]] == ["left_out", "turned"]
    assert "may be leaves: 1." in result.stdout
    assert "A/p0/a.png: Things in this photo" in read["report.html"]
    assert "A: photos: 3; plants: 3" in result.stderr
    assert "The background alone" not in result.stdout


def test_measure_prints_what_it_understood_and_what_it_passed_over(run, photos, tmp_path):
    (tmp_path / "s.csv").write_text("file,variety,height\na.png,X,3\n")
    result = run("measure", photos / "A/p0/a.png", "--labels", tmp_path / "s.csv", *WORDS)
    assert result.stdout.count("may be leaves: 1.") == 1
    assert all(told in result.stderr for told in ("X: photos: 1", "not used: height."))


def test_a_photo_with_no_leaf_counts_what_was_passed_over(run, photos, monkeypatch):
    nothing = Measurements(scale=None, leaves=(), passed_over=(np.array([0, 9, 9j]),) * 2)
    monkeypatch.setattr(measurement, "measure_photo", lambda *_, **__: nothing)
    assert run("measure", photos / "A/p0/a.png", *WORDS).stdout.endswith("may be leaves: 2.\n")
    (row,) = leafapp.measure(photos / "A/p0/a.png", **OPTIONS)
    assert (row.verdict, row.row()["passed_over"]) == ("no_leaf", 2)


def test_a_comparison_skips_a_doubtful_leaf(photos):
    rows = list(leafapp.measure(photos, **OPTIONS))
    result = comparisons.of_rows([replace(rows[0], flags=("doubtful",)), *rows[1:]])
    assert "11 leaves were found by their contrast" in result.methods
    assert result.left_out[0] == (f"{rows[0].file} #1", "it may not be a leaf")


def test_a_models_trait_can_be_left_out(small_model):
    model = leafapp.load_model(small_model)
    result = comparisons.of_model(model, [0, 1], without=["slenderness"])
    assert "slenderness" not in [test.trait for test in result.tests]
    assert "(slenderness)" in result.methods
    with pytest.raises(leafapp.LeafappError, match="no trait area_cm2"):
        comparisons.of_model(model, [0, 1], without=["area_cm2"])


@pytest.mark.parametrize(("paper", "size", "source"), [("F4", (21.5, 33), "f4"), ("14.8x21", (14.8, 21), "paper")])
def test_any_paper_gives_the_scale(paper, size, source):
    leaf = polygon(blade(6, 3, 0.4))
    (row,) = leafapp.measure(photograph(sheet([(leaf, 7 + 10j, 30)], size=size), 10), paper=paper, method="classic")
    assert (row.scale, row.area_cm2) == (source, pytest.approx(leaf.area, rel=0.03))
    with pytest.raises(leafapp.LeafappError, match="only one of"):
        leafapp.measure(b"", paper=paper, scan=True)


def test_a_turned_leaf_is_shown_and_embedded_the_way_that_it_now_stands(with_backbone):
    photo = leaves.photo(polygon(leaves.by_widths(8, (0.3, 3.5))), 500, 30)
    (row,) = SheetReading.of(config_of("auto", network=True), photo).rows
    (turned,) = Corrections(turned=frozenset([1])).apply([row])
    assert not row.upright.is_described
    widest = []
    for each in (row, turned):
        alpha = np.array(Image.open(io.BytesIO(base64.b64decode(each.picture.uri.partition(",")[2]))))[..., 3]
        widest.append(alpha.sum(axis=1).argmax() / len(alpha))
    assert widest == pytest.approx([0.7, 0.3], abs=0.05)
    assert not np.allclose(row.vector, turned.vector, atol=0.01)
