import cv2
import numpy as np
import onnx
import pytest

from leafapp.features.kinds import EMBEDDING
from leafapp.images.synthetic import draw
from leafapp.networks import pooling, store
from leafapp.segmentation import masks, segmenter
from leafapp.segmentation.cutout import cut_out
from leafapp.segmentation.onnx_pipeline import assembly, inference
from leafapp.segmentation.scene import Scene
from tests.helpers import CASES, KINDS, SHARED, needs_cases, needs_shared, on_floor, saved


def scene_of(photo):
    return Scene(saved(photo, compress_level=1))


def learned_find(photo):
    return scene_of(photo).main(segmenter.by_network)


def plain_find(photo):
    return scene_of(photo).main(segmenter.by_contrast)


def sheet(*kinds):
    """Leaves in a row, with room for a ruler under them."""
    leaves = [draw(kind, 70 + place) for place, kind in enumerate(kinds)]
    row = np.hstack([leaf.mask[::2, ::2] * (place + 1) for place, leaf in enumerate(leaves)])
    places = np.pad(row, 160)[:, 160:-160]
    photo = np.full((*places.shape, 3), 235, np.uint8)
    photo[places > 0] = np.hstack([leaf.photo[::2, ::2] for leaf in leaves])[row > 0]
    return photo, [places == place + 1 for place in range(len(leaves))]


def with_ruler(photo):
    photo = photo.copy()
    photo[575:625, 100:540] = (225, 200, 70)
    photo[575:595, 106:540:12] = 20
    return photo


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("paper", [(240, 240, 235), (230, 90, 130), (60, 90, 200), (25, 25, 28)])
def test_the_blade_is_found_on_any_colour_without_shadow_or_stalk(kind, paper):
    leaf = draw(kind, 50, paper)
    found = plain_find(leaf.photo)
    assert masks.iou(found.mask, leaf.mask) > 0.94
    assert found.plain


@pytest.mark.parametrize("colour", [(95, 40, 90), (175, 200, 160), (50, 50, 50)], ids=["purple", "pale", "black"])
def test_the_leaf_may_be_of_any_colour(colour):
    leaf = draw("Drawn toothed", 51)
    leaf.photo[leaf.mask] = colour
    assert masks.iou(plain_find(leaf.photo).mask, leaf.mask) > 0.95


@pytest.mark.slow
@pytest.mark.parametrize("network", [False, True])
def test_a_green_crumb_or_a_sliver_beside_the_frame_is_no_leaf(with_backbone, network):
    leaf = draw("Drawn heart", 51)
    photo = leaf.photo.copy()
    cv2.ellipse(photo, (560, 580), (5, 4), 20, 0, 360, (70, 120, 40), -1)
    cv2.ellipse(photo, (7, 300), (4, 55), 0, 0, 360, (50, 110, 50), -1)
    cv2.ellipse(photo, (570, 70), (14, 26), 30, 0, 360, (62, 122, 58), -1)  # a small leaf
    found = segmenter.segment(scene_of(photo), network=network)
    assert [each.patch.area for each in found.leaves] == pytest.approx([leaf.mask.sum(), 1200], rel=0.1)


def test_white_bars_are_not_the_background():
    leaf = draw("Drawn lobed", 52, (170, 168, 165))
    padded = np.pad(leaf.photo, ((0, 0), (120, 120), (0, 0)), constant_values=255)
    assert masks.iou(plain_find(padded).mask[:, 120:-120], leaf.mask) > 0.95


def test_a_compound_leaf_keeps_all_its_leaflets():
    mask = cv2.line(np.zeros((500, 500), np.uint8), (250, 80), (250, 420), 1, 5)
    for y in range(100, 420, 75):
        for x in (195, 305):
            cv2.ellipse(mask, (x, y), (55, 24), 0, 0, 360, 1, -1)
    photo = np.where(mask[..., None], np.uint8([60, 120, 50]), np.uint8(235))
    assert masks.iou(plain_find(photo).mask, mask > 0) > 0.95


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (40, 960), (300, 300)])
def test_a_blank_picture_has_no_leaf(size):
    assert plain_find(np.full((*size, 3), 200, np.uint8)) is None


def test_a_floor_is_not_plain():
    assert not plain_find(on_floor(draw("Drawn heart", 53))).plain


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

    @pytest.mark.parametrize("finder", [segmenter.by_network, segmenter.InGraph(pooling.LEAF)])
    def test_on_a_lawn_the_grass_between_lobes_is_left_out(self, finder):
        grain = cv2.GaussianBlur(np.random.default_rng(0).normal(1, 0.6, (640, 640)), (0, 0), 0.8)
        lawn = np.clip(grain[..., None] * [75, 140, 35], 0, 255).astype(np.uint8)
        overlaps = []
        for leaf in (draw("Drawn lobed", seed) for seed in range(60, 64)):
            found = scene_of(np.where(leaf.mask[..., None], leaf.photo, lawn)).main(finder)
            overlaps.append(masks.iou(found.mask, leaf.mask))
        assert min(overlaps) > 0.9
        assert np.mean(overlaps) > 0.96

    @pytest.mark.parametrize("kind", KINDS)
    def test_on_paper_the_plain_finders_mask_is_used(self, kind):
        scene = scene_of(draw(kind, 61).photo)
        assert scene.main(segmenter.by_network).mask is scene.main(segmenter.by_contrast).mask

    def test_a_ruler_alone_is_no_leaf(self):
        assert learned_find(with_ruler(np.full((640, 640, 3), 235, np.uint8))) is None

    @needs_shared
    @pytest.mark.parametrize("finder", [segmenter.by_network, segmenter.InGraph(pooling.LEAF)])
    @pytest.mark.parametrize("quality", [70, 85, 92])
    def test_an_aloe_is_found_after_a_browser_has_encoded_it_again(self, finder, quality):
        photo = Scene((SHARED / "samples/tropical_Aloe_barbadensis_1.webp").read_bytes()).photo
        assert Scene(saved(photo, "JPEG", quality=quality)).main(finder).usable


@pytest.fixture(params=[segmenter.by_contrast, segmenter.by_network])
def finder(request):
    if request.param is segmenter.by_network:
        request.getfixturevalue("with_backbone")
    return request.param


def test_every_leaf_of_a_sheet_is_returned_and_the_ruler_is_not(finder):
    photo, truths = sheet(KINDS[0], KINDS[2], KINDS[3])
    leaves = scene_of(with_ruler(photo)).once(finder)
    assert len(leaves) == 3
    assert all(leaf.crowded for leaf in leaves)
    assert all(max(masks.iou(leaf.mask, truth) for leaf in leaves) > 0.88 for truth in truths)


def test_a_ruler_beside_one_leaf_does_not_crowd_it(finder):
    (leaf,) = scene_of(with_ruler(draw("Drawn heart", 62).photo)).once(finder)
    assert leaf.flaws == ()


def test_a_leaf_that_runs_out_of_the_frame_is_cut_off(finder):
    assert "cut_off" in scene_of(draw("Drawn heart", 63).photo[300:]).main(finder).flaws


def test_holes_are_left_out_of_the_mask_and_are_a_flaw(finder):
    leaf = draw("Drawn heart", 64)
    holes = np.zeros((640, 640), np.uint8)
    for centre in ((270, 330), (370, 330), (320, 240)):
        cv2.circle(holes, centre, 38, 1, -1)
    leaf.photo[holes > 0] = (236, 234, 228)
    found = scene_of(leaf.photo).main(finder)
    assert masks.iou(found.mask, leaf.mask & (holes == 0)) > 0.94
    assert found.flaws == ("holes",)


def test_the_share_of_holes():
    ring = np.pad(np.pad(np.zeros((5, 4), bool), 3, constant_values=True), 2)
    assert masks.hole_share(ring) == pytest.approx(20 / 110)
    assert masks.hole_share(np.ones((1, 1), bool)) == 0


@needs_cases
@pytest.mark.usefixtures("with_backbone")
@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("scenes/two_mixed/Nerium_oleander", 2),
        ("scenes/overlap/Nerium_oleander", 2),
        ("sheets/two_touching", 2),
        ("sheets/three_mixed", 3),
        ("sheets/six_same", 6),
        ("scenes/plain/Premna_odorata", 1),
    ],
)
def test_real_leaves_are_counted(name, count):
    scene = Scene((CASES / f"{name}.jpg").read_bytes())
    assert len(scene.once(segmenter.by_network)) == count
    assert scene.main(segmenter.InGraph(pooling.LEAF)).usable == (count == 1)


@pytest.mark.usefixtures("with_backbone")
class TestSight:
    @pytest.mark.parametrize("kind", KINDS)
    def test_its_embedding_is_near_that_of_the_servers_cut_out(self, kind):
        scene = scene_of(np.pad(draw(kind, 65, (180, 178, 170)).photo, ((0, 0), (150, 150), (0, 0))))  # black bars
        ours, theirs = scene.main(segmenter.InGraph(pooling.LEAF)), scene.main(segmenter.by_contrast)
        first, second = ours.stages["embedding"], EMBEDDING.compute(theirs.cutout)
        assert first @ second / np.linalg.norm(first) / np.linalg.norm(second) > 0.96
        assert masks.iou(ours.mask, theirs.mask) > 0.97
        assert (ours.flaws, ours.usable, ours.plain) == ((), True, True)

    @pytest.mark.parametrize(
        ("spoil", "flaw"),
        [
            (lambda photo: photo // 4, "dark"),
            (lambda photo: cv2.resize(photo, (240, 240), interpolation=cv2.INTER_AREA), "small"),
            (lambda photo: cv2.GaussianBlur(photo, (0, 0), 4), "blurred"),
            (lambda photo: photo[:, 300:], "cut_off"),
        ],
    )
    def test_it_sees_the_flaws_that_the_server_sees(self, spoil, flaw):
        scene = scene_of(spoil(draw("Drawn heart", 66).photo))
        assert scene.main(segmenter.InGraph(pooling.LEAF)).flaws == scene.main(segmenter.by_network).flaws == (flaw,)

    def test_a_second_leaf_makes_the_photo_unusable(self):
        leaf = scene_of(sheet(KINDS[0], KINDS[3])[0]).main(segmenter.InGraph(pooling.LEAF))
        assert leaf.crowded
        assert not leaf.usable

    def test_a_floor_is_not_plain(self):
        assert not scene_of(on_floor(draw("Drawn heart", 53))).main(segmenter.InGraph(pooling.LEAF)).plain

    @pytest.mark.parametrize("size", [(1, 1), (3, 900), (960, 40), (960, 960)])
    @pytest.mark.parametrize("grey", [0, 200, 255])
    def test_a_blank_picture_has_no_leaf(self, size, grey):
        assert inference.find(np.full((*size, 3), grey, np.uint8)) is None

    @pytest.mark.slow
    def test_a_larger_cutout_gives_the_layers_that_are_asked_for(self):
        photo = scene_of(on_floor(draw("Drawn heart", 53))).photo
        first = inference.find(photo).stages["embedding"].reshape(4, -1)
        larger = inference.find(photo, pooling.LEAF_DETAIL).stages["detail_embedding"]
        alike = np.corrcoef(first, larger.reshape(7, -1))[:4, 4:]
        assert alike[[0, 1, 3]].argmax(axis=1).tolist() == [0, 1, 5]

    def test_the_backbone_is_in_it_once_and_apart(self):
        model = assembly.graph()
        onnx.checker.check_model(model)
        ours = [each for each in model.graph.initializer if each.name.startswith(assembly.BACKBONE_PREFIX)]
        assert sum(each.ByteSize() for each in ours) == pytest.approx(store.BACKBONE.fetch().stat().st_size, rel=0.02)
        assert model.ByteSize() - sum(each.ByteSize() for each in ours) < 2.5e6


def test_naming_does_not_look_for_a_sheet_in_a_blurred_garden(with_backbone, monkeypatch):
    leaf, rng = draw(KINDS[0], 3), np.random.default_rng(0)
    height, width = leaf.mask.shape
    garden = cv2.resize(rng.normal((150, 120, 110), 9, (5, 5, 3)), (width, height), interpolation=cv2.INTER_CUBIC)
    garden[:, : width // 3] = cv2.resize(rng.uniform(30, 200, (90, 30, 3)), (width // 3, height))
    scene = Scene(saved(np.where(leaf.mask[..., None], leaf.photo, garden.clip(0, 255).astype(np.uint8))))
    assert scene.once(segmenter.layout_of).ground.smooth
    monkeypatch.delattr("leafapp.segmentation.sheet.by_network")
    assert masks.iou(scene.main(segmenter.by_network).mask, leaf.mask) > 0.9
