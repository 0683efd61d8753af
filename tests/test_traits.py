import json
from dataclasses import asdict, replace

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import leafapp
from benchmarks import leaves, rendering, traits
from benchmarks.rendering import blade, polygon
from leafapp.images.synthetic import KINDS, draw
from leafapp.model import file as model_file
from leafapp.plots import overlay
from leafapp.segmentation import curves
from leafapp.segmentation.cutout import cut_out
from leafapp.segmentation.views import View
from leafapp.service import comparisons
from leafapp.traits import outlines, shape
from leafapp.traits.axis import misses_midrib
from leafapp.traits.blade import dissect
from leafapp.traits.measured_leaf import examine, unsupported
from leafapp.traits.photo_measurements import Measurements
from leafapp.traits.stored_traits import of_cutout
from tests.helpers import ROOT, unzipped, write, zipped


def view_of(flat, turn=0, px_per_cm=50, flags=()):
    page = cv2.GaussianBlur(rendering.sheet([(flat, 7.5 + 7.5j, turn)], px_per_cm, (15, 15)), (0, 0), 0.6)
    return View(page, np.clip((185 - page[..., 2].astype(np.float32)) / 125, 0, 1), np.eye(3), None, frozenset(flags))


def parted(flat, turn=0):
    view = view_of(flat, turn)
    return dissect(view.picture, view.cover)


def examined(flat, *how, **more):
    view = view_of(flat, *how, **more)
    return examine(view, view.cover.shape, both_ways=True)


def traits_of(flat, turn=0):
    leaf = examined(flat, turn)
    return leaf.measurements, leaf.terms


def palmate():
    """Five lobes and five veins, with the basal lobes closed over the sinus."""
    angles = np.linspace(-np.pi, np.pi, 720, endpoint=False)
    radius = (2.9 + 1.1 * np.cos(angles)) * (1 - 0.3 * np.abs(np.sin(3 * angles)) * (np.abs(angles) < 2.1))
    flat = polygon(radius * np.exp(1j * angles))
    hub = np.array([0.1 - (radius * np.cos(angles)).min(), flat.cover.shape[0] / 320]) * 160
    for angle in np.radians([0, 60, -60, 120, -120]):
        end = hub + 160 * (2.7 + np.cos(angle)) * np.array([np.cos(angle), np.sin(angle)])
        cv2.line(flat.picture, hub.astype(int).tolist(), end.astype(int).tolist(), (130, 170, 48), 7)
    return flat


def test_an_ellipse_has_the_traits_of_its_formula():
    measured, _ = traits_of(polygon(blade(8, 4, point=0.5)), 33)
    assert measured.slenderness == pytest.approx(2, rel=0.01)
    assert measured.length_to_width == pytest.approx(2, rel=0.01)
    assert measured.roundness == pytest.approx(0.841, rel=0.01)
    assert measured.widest_at == pytest.approx(0.5, abs=0.01)
    assert (measured.teeth, measured.lobes) == (0, 0)
    assert min(measured.solidity, measured.symmetry) > 0.985


def test_angles_teeth_and_colour_are_those_drawn():
    kite, _ = traits_of(polygon(np.array([0, 3 + 1.732j, 9.464, 3 - 1.732j]), stalk=1.2), 100)
    assert (kite.base_angle, kite.tip_angle) == pytest.approx((60, 30), abs=3)
    assert traits_of(polygon(np.array([2j, -2j, 8])))[0].taper == pytest.approx(0.566, abs=0.01)
    lab = cv2.cvtColor(np.float32([[rendering.GREEN]]) / 255, cv2.COLOR_RGB2Lab)[0, 0]
    assert (kite.colour_l, kite.colour_a, kite.colour_b) == pytest.approx(tuple(lab), abs=0.5)
    assert traits_of(polygon(blade(8, 4, teeth=11)), 15)[0].teeth == pytest.approx(22, abs=1)


@pytest.mark.parametrize(
    ("outline", "words"),
    [
        (blade(8, 4, point=0.5), ("elliptic", "rounded", "rounded")),
        (blade(8, 2), ("elliptic", "acute", "cuneate")),
        (blade(8, 4, widest=0.35), ("ovate", "acute", "rounded")),
        (blade(8, 2, widest=0.38), ("lanceolate", "acute", "cuneate")),
        (blade(8, 4.6, widest=0.68, point=0.7), ("obovate", "rounded", "cuneate")),
        (blade(8, 4, point=2), ("elliptic", "acuminate", "attenuate")),
    ],
)
def test_the_botanists_words(outline, words):
    assert tuple(asdict(traits_of(polygon(outline, stalk=2))[1]).values())[:3] == words


@pytest.mark.parametrize("turn", [0, 75, 200])
def test_the_base_of_a_palmate_leaf_is_where_its_veins_meet(turn):
    found = parted(palmate(), turn)
    midrib = (found.axis.tip - found.axis.base) / found.zoom / 50
    assert midrib == pytest.approx(4 * np.exp(-1j * np.radians(turn)), abs=0.15)
    assert shape.measure(found, shape.profile(found)).base_angle > 300


@pytest.mark.parametrize("kind", KINDS)
def test_a_drawn_leaf_stands_tip_up_however_it_lay(kind):
    drawn = draw(kind, 5)
    seen = [of_cutout(cut_out(drawn.photo, drawn.mask, turn)) for turn in (0, 100, 180)]
    for each in seen:
        assert each.outline[0] == pytest.approx(1j)
        assert each.outline[128].real == pytest.approx(0, abs=1e-6)
        assert each.outline[64].real < 0 < each.outline[192].real
        assert np.abs(each.outline - seen[0].outline).mean() < 0.02
    assert seen[0].traits["widest_at"] == pytest.approx(KINDS[kind].widest_at, abs=0.13)
    assert (seen[0].outline[128].imag > 0.06) == (kind == "Drawn heart")
    assert (seen[0].traits["lobes"] >= 5) == (kind == "Drawn lobed")


def test_a_stalk_is_left_out_and_a_fine_tip_is_not():
    assert parted(polygon(blade(7, 3), stalk=2)).stalk is not None
    assert parted(polygon(blade(9, 3, point=2))).stalk is None
    assert parted(polygon(blade(10, 0.5))).stalk is None


def test_a_bent_blade_is_measured_along_its_bend():
    straight = blade(10, 0.6, point=0.5)
    found = parted(polygon((6 + straight.imag) * np.exp(1j * (straight.real - 5) / 6) * 1j + 4.5 - 6j))
    laid = shape.profile(found)
    assert (laid.midrib, laid.width) == pytest.approx((500 * found.zoom, 30 * found.zoom), rel=0.04)


def test_leaves_that_bend_either_way_have_a_straight_mean():
    straight = np.exp(1j * np.linspace(0, 2 * np.pi, 128, endpoint=False)) * 1j
    straight = 0.2 * straight.real + 1j * straight.imag
    mean, spread = outlines.mean_outline(np.array([straight + bend * straight.imag**2 for bend in (-0.3, 0.3)]))
    np.testing.assert_allclose(mean, straight, atol=1e-9)
    assert spread.max() > 0.1


def test_the_mean_outline_and_the_shape_space():
    shapes = np.array([outlines.outline_of(parted(polygon(blade(8, width), stalk=1.5))) for width in (2, 3, 4)])
    mean, spread = outlines.mean_outline(shapes)
    assert np.ptp(mean.real) == pytest.approx(3 / 8, abs=0.015)
    assert spread[64] == pytest.approx(np.std([2, 3, 4]) / 16, rel=0.1)
    space = outlines.ShapeSpace.of(shapes)
    assert space.shares[0] > 0.97
    assert space.mean + space.scores(shapes)[2] @ space.axes == pytest.approx(outlines.symmetric(shapes[2]))


@settings(max_examples=12)
@given(st.lists(st.complex_numbers(max_magnitude=30), min_size=1, max_size=7))
def test_any_scrap_gives_numbers(points):
    mask = curves.filled(np.array(points) + (40 + 40j), (80, 80))
    seen = of_cutout(cut_out(np.full((80, 80, 3), 90, np.uint8), mask))
    assert np.isfinite(seen.outline).all()
    assert all(np.isfinite(value) or name in unsupported(seen.flags) for name, value in seen.traits.items())


@pytest.mark.parametrize("form", leaves.FORMS)
@pytest.mark.parametrize(("count", "height"), [(40, 1), (40, 2), (40, 4), (40, 6), (20, 3), (60, 3)])
def test_tooth_depth_is_the_height_of_the_teeth(form, count, height):
    drawn = leaves.toothed(blade(8, 4, widest=0.42), count, height, form)
    leaf = examined(polygon(drawn.outline), 17 * count * height, 70)
    assert leaf.measurements.tooth_depth == pytest.approx(drawn.height, rel=0.15)
    assert leaf.measurements.teeth == len(leaf.marks.teeth) == pytest.approx(count, abs=2)
    assert (leaf.terms.margin, leaf.measurements.lobes, leaf.measurements.leaflets) == ("toothed", 0, 1)


def test_teeth_too_fine_for_the_photo_are_neither_counted_nor_called_entire():
    leaf = examined(polygon(leaves.toothed(blade(8, 4), 90, 1).outline), 0, 25)
    assert "teeth_unsure" in leaf.flags
    assert (leaf.measurements.teeth, leaf.measurements.tooth_depth, leaf.terms.margin) == (None, None, None)


def test_a_smooth_margin_is_entire_through_grain_and_nicks():
    view = view_of(leaves.bitten(polygon(blade(9, 3)), 0.4, 0.6, 0.5 + 1j, radius=0.35), 40)
    grain = np.random.default_rng(0).normal(0, 0.12, view.cover.shape).astype(np.float32)
    leaf = examine(replace(view, cover=np.clip(view.cover + grain * (view.cover % 1 > 0), 0, 1)), view.cover.shape)
    assert (leaf.measurements.teeth, leaf.measurements.tooth_depth, leaf.terms.margin) == (0, 0, "entire")


@pytest.mark.slow
def test_every_count_and_word_is_the_one_drawn():
    wrong = []
    for place, (column, truth, flat) in enumerate(traits.known()):
        leaf = examined(flat, 47 * place, 40 if flat.length < 11 else 28)
        seen = getattr(leaf.terms, column.split("_")[0]) if "shape" in column else getattr(leaf.measurements, column)
        wrong += [(place, column, truth, seen)] if seen != truth else []
    assert not wrong


def test_a_compound_leaf_in_loose_pieces_is_one_leaf_with_no_margin():
    view = view_of(leaves.compound(7, pinnate=True), 30)
    loose = cv2.morphologyEx(view.cover, cv2.MORPH_OPEN, np.ones((9, 9), np.uint8))
    leaf = examine(replace(view, cover=loose), loose.shape)
    found = leaf.measurements
    assert (found.leaflets, leaf.terms.shape, leaf.terms.tip) == (7, "compound", None)
    assert {found.teeth, found.lobes, found.tip_angle, found.solidity, leaf.in_pixels.perimeter_cm} == {None}
    assert leaf.in_pixels.area_cm2 == np.count_nonzero(loose > 0.5)


def test_a_turned_leaf_has_its_ends_swapped_and_is_sure_of_them():
    leaf = examined(polygon(leaves.by_widths(8, (0.3, 3))), 25)
    ahead, back = leaf.measurements, leaf.turned.measurements
    assert (leaf.turned.base, leaf.turned.tip) == pytest.approx((leaf.tip, leaf.base), abs=1)
    assert (back.tip_angle, back.base_angle) == pytest.approx((ahead.base_angle, ahead.tip_angle), abs=1)
    assert back.widest_at == pytest.approx(1 - ahead.widest_at, abs=0.01)
    assert (leaf.terms.shape, leaf.turned.terms.shape) == ("ovate", "obovate")
    assert np.abs(leaf.turned.outline - (1j - np.roll(leaf.outline, 128))).max() < 0.01
    unsure = examined(polygon(blade(8, 3, widest=0.455)))
    assert (unsure.flags, unsure.terms.tip, unsure.terms.margin) == (("ends_unsure",), None, "entire")
    assert (unsure.turned.flags, unsure.turned.terms.tip) == ((), "acute")
    assert examined(polygon(blade(8, 3)), flags=["cut_off"]).turned is None


def test_a_thin_end_does_not_settle_which_end_of_a_strap_is_its_base():
    leaf = examined(polygon(blade(9, 0.7, widest=0.45), stalk=1))
    assert {"ends_unsure", "ends_alike"} & set(leaf.flags)
    assert leaf.terms.shape == "linear"


def test_an_axis_across_the_midrib_is_noticed():
    flat = polygon(blade(7, 4.5, point=0.6))
    cv2.line(flat.picture, (0, len(flat.cover) // 2), (flat.cover.shape[1], len(flat.cover) // 2), (150, 190, 110), 9)
    found = parted(flat)
    middle, half = (found.axis.base + found.axis.tip) / 2, (found.axis.tip - found.axis.base) / 2
    across = replace(found.axis, base=middle - 0.6j * half, tip=middle + 0.6j * half)
    assert [misses_midrib(found.silhouette, axis) for axis in (found.axis, across)] == [False, True]
    assert {"length_cm", "width_cm", "tip_angle"} <= unsupported(["midrib_unsure"])


def test_leaflets_that_run_together_do_not_pass_for_a_simple_leaf():
    leaflets = [blade(size, 0.3 * size) * np.exp(1j * turn) for size, turn in ((6, 0), (5, 1.3), (2, -1))]
    leaf = examined(polygon([each - 0.15 * each[899] for each in leaflets]))
    assert (leaf.measurements.leaflets, leaf.measurements.lobes) in ((None, None), (3, None))


def test_what_was_taken_for_a_stalk_is_the_tip_of_a_turned_leaf():
    leaf = examined(polygon(blade(7, 3), stalk=1.5))
    before, after = leaf.in_pixels, leaf.turned.in_pixels
    assert (after.stalk_cm, after.length_cm) == (None, pytest.approx(before.length_cm + before.stalk_cm, rel=0.02))


def test_the_overlay_marks_teeth_and_sinuses():
    view = view_of(polygon(leaves.toothed(blade(8, 4), 24, 4).outline))
    leaf = examine(view, view.cover.shape, both_ways=True)
    picture = overlay.numbered(view.picture, overlay.Sketch.of(view.picture, Measurements(None, (leaf,), ())))
    for points, colour in ((leaf.marks.teeth, (255, 0, 200)), (leaf.marks.notches, (0, 255, 255))):
        x, y = np.round(curves.xy(points)).astype(int).T
        assert len(x) >= 22
        assert (picture[y, x] == colour).all()


@pytest.fixture(scope="module")
def half_shrunk(tmp_path_factory):
    """One variety under two names, near and far."""
    rng, files = np.random.default_rng(0), {}
    for number in range(6):
        outline = leaves.toothed(blade(8, rng.uniform(3.6, 4.4), 0.4), 40, rng.uniform(1.8, 2.2)).outline
        for name, pixels in (("near", 600), ("far", 150)):
            files[f"{name}/{number}.jpg"] = leaves.photo(polygon(outline, stalk=1.5), pixels, rng.uniform(0, 360))
    folder = write(tmp_path_factory.mktemp("set"), files)
    return folder, leafapp.train(folder, hybrid=False, jobs=1).model


def significant(model):
    return [test.trait for test in comparisons.of_model(model, [0, 1]).tests if test.significant]


def test_a_models_leaves_have_the_traits_and_flags_that_measure_gives(half_shrunk):
    folder, model = half_shrunk
    for place, leaf in enumerate(model.specimens):
        row = next(leafapp.measure(folder / leaf.name, method="classic"))
        assert set(model.summaries.flags[place]) - {"enlarged"} == set(row.flags)
        assert ("small" in row.flags) == (leaf.label == "far")
        kept = [model.summaries.every_trait[name][place] for name in shape.NAMES]
        np.testing.assert_allclose(kept, np.array(list(asdict(row.measurements).values()), float), 1e-3, 1e-3)
    assert not {*significant(model)} & unsupported(["small"])


def test_flags_and_traits_outlast_saving_and_training_again(half_shrunk):
    model = half_shrunk[1]
    saved = model_file.loads(model_file.dumps(model), "saved.leafapp")
    pictureless = replace(
        saved, specimens=tuple(replace(leaf, cutout=None, leaf_traits=None) for leaf in saved.specimens)
    )
    for base in (saved, pictureless):
        again = leafapp.train(None, base=base, hybrid=False, jobs=1).model
        assert again.summaries.flags == model.summaries.flags
        np.testing.assert_equal(again.summaries.every_trait, model.summaries.every_trait)
        np.testing.assert_equal(again.summaries.outlines, model.summaries.outlines)


def test_flags_that_do_not_fit_the_leaves_are_refused(half_shrunk):
    members = unzipped(model_file.dumps(half_shrunk[1]))
    manifest = json.loads(members["manifest.json"])
    manifest["flags"].pop()
    with pytest.raises(leafapp.LeafappError):
        model_file.loads(zipped(members | {"manifest.json": json.dumps(manifest).encode()}), "odd.leafapp")


@pytest.mark.parametrize("name", ["format-1", "format-2"])
def test_a_released_file_shows_no_number_that_the_old_rules_got_wrong(name):
    old = leafapp.load_model(ROOT / f"tests/data/{name}.leafapp")
    saved = model_file.loads(model_file.dumps(old), "saved.leafapp")
    retrained = leafapp.train(None, base=old, hybrid=False, jobs=1).model
    assert np.isfinite(saved.summaries.traits["teeth"]).all()
    for model in (old, saved, retrained):
        shown = {test.trait for test in comparisons.of_model(model, [0, 1]).tests}
        assert "slenderness" in shown
        assert not shown & {"teeth", "tooth_depth", "roundness", "fine_texture"}
        assert ("lobe_depth" in shown) == (model is retrained)
