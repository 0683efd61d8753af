from dataclasses import replace

import cv2
import numpy as np
import pytest

import leafapp
from leafapp.classifiers.calibration import Calibration
from leafapp.methods import METHODS
from leafapp.model.analysis import Analysis
from leafapp.model.identification import judge, percent
from leafapp.networks import backbone
from leafapp.photos.drawing import draw
from leafapp.segmentation import learned
from leafapp.segmentation.found import Found
from tests.helpers import KINDS, on_floor, saved, unseen


@pytest.fixture(scope="module")
def practice():
    return leafapp.load_model("practice")


def answer(model, *photos, method="classic"):
    return judge(model, method, [Analysis(each if isinstance(each, bytes) else saved(each)) for each in photos], "leaf")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("method", ["classic", "hybrid"])
def test_an_unseen_drawing_is_named(practice, kind, method, request):
    if method == "hybrid":
        request.getfixturevalue("with_backbone")
    result = answer(practice, unseen(kind), method=method)
    chances = [each.probability for each in result.candidates]
    assert (result.verdict, result.label, len(chances)) == ("identified", kind, 3)
    assert chances == sorted(chances, reverse=True)
    assert sum(chances) <= 1


@pytest.mark.parametrize("method", METHODS[1:])
def test_methods_without_the_finder_abstain_on_a_busy_background(practice, method):
    result = answer(practice, on_floor(draw("Drawn heart", 70)), method=method)
    assert (result.verdict, result.label, result.advice) == ("unsure", None, ("not_plain",))


def test_hybrid_names_a_leaf_on_a_floor_in_at_most_three_passes(practice, with_backbone, monkeypatch):
    passes, tokens = [], backbone.tokens
    monkeypatch.setattr(backbone, "tokens", lambda picture: passes.append(1) or tokens(picture))
    analysis = Analysis(saved(on_floor(draw("Drawn lobed", 71))))
    assert judge(practice, "hybrid", [analysis], "").label == "Drawn lobed"
    first = len(passes)
    judge(leafapp.load_model("grapevine"), "hybrid", [analysis], "")
    assert 2 <= first == len(passes) <= 3


@pytest.mark.parametrize("model", ["tropical", "grapevine", "practice"])
def test_a_red_square_gets_no_name_from_any_method(model, with_backbone):
    square = cv2.rectangle(np.full((500, 500, 3), 240, np.uint8), (120, 120), (380, 380), (200, 30, 30), -1)
    assert [answer(leafapp.load_model(model), square, method=method).label for method in METHODS] == [None] * 4


def test_a_blank_photo_has_no_leaf(practice):
    result = answer(practice, np.zeros((300, 300, 3), np.uint8))
    assert (result.verdict, result.candidates, result.confidence) == ("no_leaf", (), None)
    assert "dark" in result.advice


def test_an_untaught_kind_is_not_named(small_model):
    assert [answer(leafapp.load_model(small_model), unseen(KINDS[3], n)).label for n in range(4)] == [None] * 4


def test_the_same_photo_five_times_adds_nothing(practice):
    first, second = unseen(KINDS[0]), unseen(KINDS[0], 1)
    assert answer(practice, *[first] * 5) == answer(practice, first)
    assert answer(practice, *[first] * 4, second) == answer(practice, first, second)
    resaved = [saved(Analysis(first).photo, "JPEG", quality=quality) for quality in (90, 92, 94, 96, 98)]
    assert answer(practice, *resaved).confidence <= max(answer(practice, each).confidence for each in resaved) + 1e-3


def test_leaves_that_disagree_are_not_outvoted(practice):
    result = answer(practice, *(unseen(KINDS[0], n) for n in range(4)), unseen(KINDS[1]))
    assert (result.verdict, result.advice[0]) == ("unsure", "disagree")


@pytest.mark.parametrize(
    ("flaw", "spoil"),
    [
        ("blurred", lambda photo: cv2.GaussianBlur(photo, (0, 0), 5)),
        ("dark", lambda photo: photo // 5),
        ("small", lambda photo: cv2.resize(photo, (200, 200), interpolation=cv2.INTER_AREA)),
        ("cut_off", lambda photo: photo[270:]),
        ("crowded", lambda photo: np.hstack([photo[:, 120:-120], photo[:, 120:-120]])),
    ],
)
def test_advice_comes_from_the_photo(flaw, spoil):
    photo = draw("Drawn toothed", 72).photo
    assert Analysis(saved(photo)).flaws("classic") == []
    assert flaw in Analysis(saved(spoil(photo))).flaws("classic")


def test_a_small_leaf_among_others_on_a_busy_ground_is_not_named(practice, with_backbone, monkeypatch):
    leaf = draw("Drawn lobed", 71)
    monkeypatch.setattr(Calibration, "probabilities", lambda *_: np.array([[0.99, 0.0, 0.0, 0.0]]))
    verdicts = []
    for step, plain, crowded in ((4, False, True), (4, False, False), (4, True, True), (1, False, True)):
        found = Found(leaf.mask[::step, ::step], plain, crowded, cut_off=False)
        monkeypatch.setattr(learned, "find", lambda *_, found=found: found)
        verdicts.append(answer(practice, leaf.photo[::step, ::step], method="hybrid").verdict)
    assert verdicts == ["unsure", "identified", "identified", "identified"]


def test_a_doubtful_leaf_on_a_floor_is_asked_for_on_paper(practice, with_backbone, monkeypatch):
    leaf = draw("Drawn lobed", 71)
    monkeypatch.setattr(Calibration, "probabilities", lambda *_: np.array([[0.5, 0.4, 0.0, 0.0]]))
    assert answer(practice, on_floor(leaf), method="hybrid").advice == ("on_paper", "turn_over")
    assert answer(practice, leaf.photo, method="hybrid").advice == ("turn_over",)


def test_a_harmless_name_is_withheld_when_a_poisonous_one_is_possible(practice, monkeypatch):
    monkeypatch.setattr(Calibration, "probabilities", lambda *_: np.array([[0.93, 0.06, 0.0, 0.0]]))
    verdicts = []
    for marked in ((), (1,), (2,), (0, 1)):
        classes = [
            info.model_copy(update={"poisonous": n in marked}) for n, info in enumerate(practice.manifest.classes)
        ]
        model = replace(practice, manifest=practice.manifest.model_copy(update={"classes": classes}))
        verdicts.append(answer(model, unseen(KINDS[0])).verdict)
    assert verdicts == ["identified", "unsure", "identified", "identified"]


def test_no_answer_is_shown_as_certain():
    assert [percent(value) for value in (1, 0.874, 0.001)] == ["99%", "87%", "<1%"]
