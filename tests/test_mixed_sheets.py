"""Leaves of every colour and kind get a true row from the default method, or a flag."""

import json

import cv2
import numpy as np
import pytest
from PIL import Image

import leafapp
from benchmarks import rendering
from benchmarks.rendering import SUN, Shadow, blade, box, compound, painted, photograph, polygon, sheet
from leafapp.images.synthetic import draw
from leafapp.segmentation import masks, segmenter
from leafapp.segmentation.scene import Scene
from tests.helpers import CASES, KINDS, SHARED, needs_cases, needs_shared, on_floor, saved

pytestmark = pytest.mark.usefixtures("with_backbone")
PLACES = [complex(x, y) for y in (8, 21) for x in (5.5, 15.5)]


def drawn(kind, length=7, seed=80):
    leaf = draw(kind, seed)
    window = masks.around(leaf.mask, 0.03)
    return rendering.photographed(leaf.photo[window], leaf.mask[window], length)


def measure(things, places=PLACES, **options):
    page = sheet([(thing, place, 10) for thing, place in zip(things, places, strict=False)], **options)
    return list(leafapp.measure(photograph(page, 10, 30), all=True, paper="a4", jobs=1))


def assert_areas(rows, things):
    assert [row.area_cm2 for row in rows] == pytest.approx([thing.area for thing in things], rel=0.03)


@pytest.mark.parametrize(
    "paint",
    [((75, 35, 85),), ((170, 50, 50),), ((190, 165, 105),), ((178, 192, 184),), ((238, 234, 205), 0.45, 1)],
    ids=["purple", "red", "dry", "silver", "cream centre"],
)
def test_leaves_of_another_colour_beside_a_green_one(paint):
    things = [*(painted(drawn(kind), *paint) for kind in KINDS[:3]), drawn(KINDS[3])]
    rows = measure(things)
    assert_areas(rows, things)
    assert rows[0].passed_over == 0


@pytest.mark.parametrize("margin", [(232, 226, 186), (238, 237, 222), (242, 241, 232)])
def test_a_pale_margin_is_measured_or_flagged(margin):
    things = [painted(drawn(kind), margin, 0, 0.25) for kind in KINDS]
    for row, thing in zip(measure(things), things, strict=True):
        assert {"faint_edge", "area_unsure"} & set(row.flags) or row.area_cm2 == pytest.approx(thing.area, rel=0.03)


@pytest.mark.parametrize("colour", [(176, 190, 182), (110, 114, 110)], ids=["silver", "grey"])
def test_a_grey_leaf_with_a_shadow_close_by_is_measured_or_flagged(colour):
    things = [painted(drawn(kind, 4), colour) for kind in KINDS]
    for row, thing in zip(measure(things, shadow=Shadow(0.07 + 0.03j, 0.03, 0.4)), things, strict=True):
        assert {"faint_edge", "area_unsure"} & set(row.flags) or row.area_cm2 == pytest.approx(thing.area, rel=0.03)


def test_a_hard_shadow_is_not_leaf():
    things = [drawn(kind) for kind in KINDS]
    assert_areas(measure(things, shadow=SUN), things)


def test_the_shadow_of_the_phone_is_ground():
    things = [drawn(kind) for kind in KINDS]
    page = sheet([(thing, place, 10) for thing, place in zip(things, PLACES, strict=True)])
    shade = cv2.fillPoly(
        np.zeros(page.shape[:2], np.float32), [np.array([[0, 1200], [1260, 1330], [1260, 1782], [0, 1782]])], 0.35
    )
    page = (page * (1 - cv2.blur(shade, (15, 15)))[..., None]).astype(np.uint8)
    assert_areas(list(leafapp.measure(saved(page, "JPEG", quality=92), all=True, px_per_cm=60)), things)


def test_small_leaves_beside_a_large_one():
    things = [drawn(KINDS[0], 14), *(drawn(KINDS[3], length) for length in (1.5, 2, 2.6))]
    assert_areas(measure(things, [10.5 + 10j, 5 + 24j, 10 + 24j, 15 + 24j]), things)


def test_a_leaf_over_the_edge_of_the_sheet_has_a_row_and_does_not_spoil_the_other():
    whole, over = measure([drawn(KINDS[0]), drawn(KINDS[3])], [6 + 9j, 19.2 + 20j])
    assert whole.area_cm2 == pytest.approx(drawn(KINDS[0]).area, rel=0.03)
    assert not {"rough_edge", "cut_off"} & set(whole.flags)
    assert ("cut_off" in over.flags, over.area_cm2) == (True, None)


@pytest.mark.parametrize("method", ["hybrid", "classic"])
@pytest.mark.parametrize(
    ("joints", "angles"),
    [((0.1, 0.1, 0.9), (-75, 75, 0)), ((0.1, 0.1, 2.4, 2.4, 4.7, 4.7, 5.5), (-65, 65, -65, 65, -65, 65, 0))],
    ids=["trifoliate", "pinnate"],
)
def test_a_compound_leaf_is_one_leaf_to_every_job(method, joints, angles):
    leaf = compound(blade(4, 1.9, widest=0.42), joints, angles)
    photo = saved(sheet([(leaf, 8 + 8j, 70)], 55, (16, 16)), "JPEG", quality=92)
    (row,) = leafapp.measure(photo, all=True, px_per_cm=55, method=method)
    assert (row.leaflets, row.area_cm2) == (len(joints), pytest.approx(leaf.area, rel=0.03))
    (seen,) = Scene(photo).once(segmenter.by_network if method == "hybrid" else segmenter.by_contrast)
    assert np.count_nonzero(seen.mask) == pytest.approx(row.area_px, rel=0.08)


@pytest.mark.parametrize("kind", KINDS)
def test_on_a_busy_ground_the_leaf_is_the_one_that_identify_finds(kind):
    photo = saved(on_floor(draw(kind, 81)))
    (row,), leaf = leafapp.measure(photo), Scene(photo).main(segmenter.by_network)
    rows, columns = masks.around(leaf.mask)
    assert row.box == pytest.approx((columns.start, rows.start, columns.stop, rows.stop), abs=4)
    assert "rough_edge" in row.flags


def test_what_is_not_measured_is_counted():
    coin = polygon(1.2 * np.exp(2j * np.pi * np.arange(90) / 90), (170, 140, 80))
    ruler, square = polygon(box(7, 2), (222, 190, 60)), polygon(box(3, 3), (25, 25, 28))
    (row,) = measure([drawn(KINDS[0]), coin, ruler, square])
    (none,) = measure([square, ruler])
    assert (row.passed_over, none.verdict, none.passed_over) == (3, "no_leaf", 2)


def test_a_finger_that_holds_a_leaf_down_is_not_measured_as_leaf():
    leaf, finger = drawn(KINDS[0], 9), polygon(blade(11, 2, point=0.2), (214, 160, 132))
    photo = saved(sheet([(leaf, 8 + 8j, 0), (finger, 14.6 + 8j, 0)], 50, (16, 16)), "JPEG", quality=92)
    (row,) = leafapp.measure(photo, all=True, px_per_cm=50)
    assert row.area_cm2 is None
    assert {"overlapping", "cut_off"} & set(row.flags)


def test_a_scan_in_black_and_white():
    mask = draw(KINDS[3], 82).mask
    (row,) = leafapp.measure(saved(Image.fromarray(~mask), "TIFF"))
    assert row.area_px == pytest.approx(np.count_nonzero(mask), rel=0.02)


@needs_cases
@pytest.mark.parametrize(
    "name",
    [
        *("coleus5", "mix15", "purple_mixed", "grass_dry", "big_and_small", "sun_0.5", "creamcentre", "silver"),
        *("whiteedge", "grass", "grass_edge_0.6", "grass_edge_2"),
    ],
)
def test_the_sheets_that_once_failed(name):
    truth = json.loads((CASES / "measuring/truth.json").read_text())[name]
    rows = leafapp.measure(CASES / f"measuring/{name}.jpg", all=True, paper="a4")
    for row, (_, _, area) in zip(rows, sorted(truth, key=lambda leaf: (leaf[1], leaf[0])), strict=True):
        assert (
            name in ("whiteedge", "mix15") and {"faint_edge", "area_unsure"} & set(row.flags)
        ) or row.area_cm2 == pytest.approx(area, rel=0.03)


@needs_shared
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_real_compound_leaves_and_sheets_of_vines():
    photos = [
        photo for name in ("Acer negundo", "Fraxinus sp") for photo in sorted((SHARED / "uci_leaf" / name).iterdir())
    ]
    assert [row.leaf for row in leafapp.measure(photos, all=True)] == [1] * len(photos)
    rows = list(leafapp.measure(sorted((SHARED / "vine_varieties").glob("*/*"))[::12], all=True))
    assert {row.verdict for row in rows} == {"measured"}
