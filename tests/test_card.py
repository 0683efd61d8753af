import html
import re
from dataclasses import replace

import pytest

import leafapp
from leafapp.browser import card
from leafapp.errors import PhotoError
from leafapp.model.answer import Answer, Candidate, Unused
from shipping import vendor
from tests.helpers import lacking


@pytest.fixture(scope="module")
def model(small_model):
    """Its second class is poisonous, and its third poisonous raw."""
    plain = leafapp.load_model(small_model)
    changes = [{"note": "<b>2.9%</b>"}, {"poisonous": True}, {"poisonous": True, "edible_cooked": True}]
    classes = [info.model_copy(update=change) for info, change in zip(plain.manifest.classes, changes, strict=True)]
    return replace(plain, manifest=plain.manifest.model_copy(update={"classes": classes}))


def answer_of(model, verdict, order=(0, 1, 2), chances=(0.71, 0.17, 0.02), **more):
    candidates = tuple(Candidate(model.manifest.classes[at], p) for at, p in zip(order, chances, strict=False))
    return Answer(**{"file": "a.jpg", "method": "classic"} | more, verdict=verdict, candidates=candidates)


def text(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", str(markup))).split())


def test_an_unsure_card_words_each_chance_and_marks_each_poison(model):
    answer = answer_of(model, "unsure", advice=("one_more",), words="used")
    shown = text(card.render(answer, model, ["data:,1"]))
    for part in ("Most likely (71%)", "☠ Poisonous Possible (17%)", "☠ Poisonous raw Unlikely (2%)", "One more leaf"):
        assert part in shown
    assert "second opinion" in shown
    assert text(card.line(answer)) == "? Not sure: Hati (71%), lance (17%) ☠ Poisonous , lobed (2%) ☠ Poisonous raw"


@pytest.mark.parametrize("language", ["en", "id"])
@pytest.mark.parametrize("medicinal", [False, True])
@pytest.mark.parametrize(
    ("verdict", "order"),
    [("identified", (0, 1, 2)), ("identified", (2, 1, 0)), ("unsure", (0, 1, 2)), ("unknown", (1, 0)), ("no_leaf", ())],
)
def test_the_card_warns_as_every_other_form_of_the_answer_does(model, verdict, order, medicinal, language):
    answer = answer_of(model, verdict, order, medicinal=medicinal, language=language)
    warnings = re.findall("data-warning>(.*?)</p>", card.render(answer, model, ["data:,1"]))
    assert [text(each) for each in warnings] == ([answer.warning] if answer.warning else [])


def test_a_photo_that_was_not_used_is_marked_and_is_not_the_leaf(model):
    answer = answer_of(model, "identified", files=("a.jpg", "b.jpg"), unused=(Unused(1, "b.jpg", "blurred"),))
    shown = card.render(answer, model, ["data:,sharp", "data:,blurred"])
    assert re.findall('src="([^"]*)" alt=""><figcaption>Your leaf', shown) == ["data:,sharp"]
    assert "Not used: it is too blurred. Remove" in text(shown)
    assert 'data-tap="remove:1"' in shown
    assert "From 2 leaves" not in shown


def test_names_and_notes_stay_text(model):
    shown = card.render(answer_of(model, "identified", file='"><script>'), model, ["data:,1"])
    assert "<script>" not in shown
    assert "<b>2.9%</b>" in text(shown)
    assert 'data-label="heart"' in shown


def test_a_fault_names_its_file(model):
    fault = PhotoError("error.unexpected")
    assert f"a.jpg: {fault}" in text(card.render(answer_of(model, "error", (), fault=fault), model, []))


def test_a_name_has_a_sample_else_the_owners_leaf_else_an_outline(model):
    assert card.pictured_kind(model, 0, sample="data:,1")["picture"] == "data:,1"
    assert card.pictured_kind(model, 0)["picture"].startswith("data:image/webp")
    assert card.pictured_kind(model, 0, examples=False)["picture"].startswith("data:image/svg")
    assert text(card.known(model, "en")).startswith("Hati heart lance ☠ Poisonous lobed")


def test_the_committed_libraries_are_those_that_npm_has():
    if not vendor.PACKAGES.is_dir():
        lacking("`npm ci` has not been run")
    assert [path.name for path, data in vendor.files().items() if path.read_bytes() != data] == []
