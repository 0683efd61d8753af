"""What released model files gave when they were released. Never rebuild these files: they stand for users' own."""

import json
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from safetensors.numpy import load, load_file

import leafapp
from leafapp import methods
from leafapp.features.kinds import DETAIL_EMBEDDING
from leafapp.model import file as model_file
from leafapp.model.specimen import unpack
from leafapp.segmentation import masks
from leafapp.segmentation.scene import Scene
from leafapp.settings import PaperSettings
from tests.helpers import KINDS, ROOT, unseen, unzipped, write, zipped

DATA = ROOT / "tests/data"
METHODS = ["hybrid", "classic", "dewi2019", "hidayat2018"]
EMBEDDING = slice(95, None)


@pytest.fixture(params=METHODS)
def method(request):
    if request.param == "hybrid":
        request.getfixturevalue("with_backbone")
    return request.param


@pytest.mark.parametrize("kind", KINDS)
def test_features_of_version_1_are_frozen(method, kind):
    pinned = load_file(DATA / "format-1-features.safetensors")[f"{method}/{kind}"]
    leaf = Scene(unseen(kind)).main(methods.get(method).segmenter)
    released = np.hsplit(np.asarray(Image.open(DATA / "format-1-masks.png")), len(KINDS))[KINDS.index(kind)]
    assert masks.iou(leaf.mask, released) > 0.99  # the segmenter may improve, but on clean paper it hardly moves
    today = methods.get(method).describe(replace(leaf, mask=released, stages={}), PaperSettings())
    np.testing.assert_allclose(today[: EMBEDDING.start], pinned[: EMBEDDING.start], rtol=2e-3, atol=2e-3)
    assert np.linalg.norm(today[EMBEDDING] - pinned[EMBEDDING]) <= 0.1 * np.linalg.norm(pinned[EMBEDDING])


@pytest.mark.parametrize("file", ["format-1", "format-1-no-leaves", "format-2", "format-3"])
def test_a_saved_file_gives_the_answers_that_it_gave(file, method, tmp_path):
    pinned = json.loads((DATA / "answers.json").read_text())[file][method]
    write(tmp_path, {f"{kind}.jpg": unseen(kind) for kind in KINDS})
    tolerance = 0.05 if method == "hybrid" else 0.005  # int8 differs between versions of ONNX Runtime
    for kind, answer in zip(
        KINDS, leafapp.identify(tmp_path, DATA / f"{file}.leafapp", method, words=False), strict=True
    ):
        probabilities = {each.label: each.probability for each in answer.candidates}
        for label, probability in pinned[kind]["probabilities"].items():
            assert probabilities.get(label, 0) == pytest.approx(probability, abs=tolerance)
        assert answer.verdict == pinned[kind]["verdict"]


def test_a_format_1_file_opens_whole():
    model = leafapp.load_model(DATA / "format-1.leafapp")
    assert model.labels == ["heart", "lance"]
    assert (model.info("heart").name("id"), model.info("heart").note) == ("Hati", "2.9% oil")
    assert list(model.classifiers) == METHODS
    assert len(model.specimens) == len(model.summaries.classes) == model.record.metrics.accuracy.of == 8
    assert len(model.summaries.traits) == 8


def test_a_format_2_file_opens_whole():
    model = leafapp.load_model(DATA / "format-2.leafapp")
    assert list(model.classifiers) == ["hybrid", "pocket", *METHODS[1:]]
    assert (model.info("heart").name("id"), model.info("heart").note) == ("Hati", "2.9% oil")
    assert (model.info("lance").species, model.info("lance").poisonous) == ("Nerium oleander", True)
    assert (model.manifest.release, bool(model.record.fusion)) == ("0.2.0", True)
    assert [leaf.features["embedding"].shape for leaf in model.specimens if leaf.cutout] == [(7, 1536)] * 12


def test_a_format_3_file_opens_whole_and_its_embedding_is_frozen(with_backbone):
    model = leafapp.load_model(DATA / "format-3.leafapp")
    assert (model.manifest.feature_set, model.info("heart").note, len(model.specimens)) == (
        "leaf_detail",
        "2.9% oil",
        10,
    )
    leaf = model.specimens[0]
    pinned, today = leaf.features["detail_embedding"][0].astype(float), DETAIL_EMBEDDING.compute(unpack(leaf.cutout))
    assert np.linalg.norm(today - pinned) <= 0.1 * np.linalg.norm(pinned)


def test_saved_again_it_answers_the_same_and_holds_only_what_its_owner_was_shown():
    members = unzipped((DATA / "format-1.leafapp").read_bytes())
    manifest, unshown = json.loads(members["manifest.json"]), b"the plain finder's guess"
    manifest["leaves"][0]["plain_cutout"] = "leaves/guess.webp"
    members |= {"manifest.json": json.dumps(manifest).encode(), "leaves/guess.webp": unshown}
    old = model_file.loads(zipped(members), "old.leafapp")
    again = unzipped(model_file.dumps(old))
    thumbnail = load(members["arrays.safetensors"])["leaves/fingerprint"][0].tobytes()
    assert not any(data == unshown or thumbnail in data for data in again.values())
    new = model_file.loads(zipped(again), "new.leafapp")
    for method in METHODS[1:]:
        assert list(leafapp.identify(unseen(KINDS[0]), new, method)) == list(
            leafapp.identify(unseen(KINDS[0]), old, method)
        )


def test_it_gains_pocket_by_training_again_and_says_so(with_backbone):
    with pytest.raises(leafapp.LeafappError, match="train --base"):
        leafapp.identify(unseen(KINDS[0]), DATA / "format-1.leafapp", "pocket")
    model = leafapp.train(None, base=DATA / "format-1.leafapp").model
    assert next(leafapp.identify(unseen(KINDS[0]), model, "pocket")).candidates[0].label == "heart"
    assert model.info("heart").note == "2.9% oil"


def test_the_readme_and_the_results_give_what_the_default_model_says_of_itself():
    metrics = leafapp.load_model("tropical").record.metrics
    names = f"{metrics.identified_right.count} of {metrics.identified_right.of}"
    row = f"| {metrics.accuracy.rate:.0%} | {metrics.identified.rate:.0%} | {names} |"
    assert row in (ROOT / "README.md").read_text(encoding="utf-8")
    assert names in (ROOT / "docs/figures.md").read_text(encoding="utf-8")
