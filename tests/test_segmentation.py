import cv2
import numpy as np
import pytest

from leafapp.photos.drawing import draw
from leafapp.segmentation import finders, masks, plain
from leafapp.segmentation.cutout import cut_out
from leafapp.segmentation.scene import Scene
from tests.helpers import KINDS, on_floor, saved


def learned_find(photo):
    return Scene(saved(photo)).main(finders.by_network)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("paper", [(240, 240, 235), (230, 90, 130), (60, 90, 200), (25, 25, 28)])
def test_the_blade_is_found_on_any_colour_without_shadow_or_stalk(kind, paper):
    leaf = draw(kind, 50, paper)
    found = plain.find(leaf.photo)
    assert masks.iou(found.mask, leaf.mask) > 0.94
    assert found.plain


@pytest.mark.parametrize("colour", [(95, 40, 90), (175, 200, 160), (50, 50, 50)], ids=["purple", "pale", "black"])
def test_the_leaf_may_be_of_any_colour(colour):
    leaf = draw("Drawn toothed", 51)
    leaf.photo[leaf.mask] = colour
    assert masks.iou(plain.find(leaf.photo).mask, leaf.mask) > 0.95


def test_white_bars_are_not_the_background():
    leaf = draw("Drawn lobed", 52, (170, 168, 165))
    padded = np.pad(leaf.photo, ((0, 0), (120, 120), (0, 0)), constant_values=255)
    assert masks.iou(plain.find(padded).mask[:, 120:-120], leaf.mask) > 0.95


def test_a_compound_leaf_keeps_all_its_leaflets():
    mask = cv2.line(np.zeros((500, 500), np.uint8), (250, 80), (250, 420), 1, 5)
    for y in range(100, 420, 75):
        for x in (195, 305):
            cv2.ellipse(mask, (x, y), (55, 24), 0, 0, 360, 1, -1)
    photo = np.where(mask[..., None], np.uint8([60, 120, 50]), np.uint8(235))
    assert masks.iou(plain.find(photo).mask, mask > 0) > 0.95


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (40, 960), (300, 300)])
def test_a_blank_picture_has_no_leaf(size):
    assert plain.find(np.full((*size, 3), 200, np.uint8)) is None


def test_a_floor_is_not_plain():
    assert not plain.find(on_floor(draw("Drawn heart", 53))).plain


def test_a_cut_out_does_not_depend_on_turn_or_distance():
    leaf = draw("Drawn toothed", 54)
    pose = cv2.getRotationMatrix2D((320, 320), 130, 0.6)
    photo, mask = (cv2.warpAffine(each, pose, (640, 640)) for each in (leaf.photo, leaf.mask.astype(np.uint8)))
    assert masks.iou(cut_out(leaf.photo, leaf.mask).mask, cut_out(photo, mask > 0).mask) > 0.96


@pytest.mark.usefixtures("with_backbone")
class TestLearnedFinder:
    @pytest.mark.parametrize("kind", KINDS)
    def test_on_a_floor(self, kind):
        leaf = draw(kind, 55)
        assert masks.iou(learned_find(on_floor(leaf)).mask, leaf.mask) > 0.93

    def test_a_leaf_of_under_a_twentieth_of_the_frame(self):
        leaf = draw("Drawn toothed", 56)
        small = type(leaf)(
            np.pad(leaf.photo[::2, ::2], ((100, 300), (450, 190), (0, 0))),
            np.pad(leaf.mask[::2, ::2], ((100, 300), (450, 190))),
        )
        assert small.mask.mean() < 1 / 20
        assert masks.iou(learned_find(on_floor(small)).mask, small.mask) > 0.9

    def test_a_touching_neighbour_is_not_merged(self):
        main, other = draw("Drawn toothed", 57), draw("Drawn heart", 58)
        beside = np.roll(other.mask, 210, axis=1) & (np.arange(640) > 250)
        photo = np.where((beside & ~main.mask)[..., None], np.roll(other.photo, 210, axis=1) * 0.8, main.photo).astype(
            np.uint8
        )
        assert (beside & main.mask).any()
        found = learned_find(photo)
        assert masks.iou(found.mask, main.mask) > 0.9
        assert found.crowded

    def test_a_bare_floor_has_no_leaf(self):
        leaf = draw("Drawn heart", 59)
        leaf.mask[:] = False
        assert learned_find(on_floor(leaf)) is None
