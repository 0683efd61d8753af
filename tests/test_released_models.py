"""What released model files gave when they were released. Never rebuild these files: they stand for users' own."""

import json

import numpy as np
import pytest
from safetensors.numpy import load_file

import leafapp
from leafapp import methods
from leafapp.segmentation.scene import Scene
from leafapp.settings import PaperSettings
from tests.helpers import KINDS, ROOT, unseen, write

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
    today = methods.get(method).describe(Scene(unseen(kind)).main(methods.get(method).finder), PaperSettings())
    np.testing.assert_allclose(today[: EMBEDDING.start], pinned[: EMBEDDING.start], rtol=2e-3, atol=2e-3)
    assert np.linalg.norm(today[EMBEDDING] - pinned[EMBEDDING]) <= 0.1 * np.linalg.norm(pinned[EMBEDDING])


@pytest.mark.parametrize("file", ["format-1", "format-1-no-leaves"])
def test_a_format_1_file_gives_the_answers_that_it_gave(file, method, tmp_path):
    pinned = json.loads((DATA / "format-1-answers.json").read_text())[file][method]
    write(tmp_path, {f"{kind}.jpg": unseen(kind) for kind in KINDS})
    tolerance = 0.05 if method == "hybrid" else 0.005  # int8 differs between versions of ONNX Runtime
    for kind, answer in zip(KINDS, leafapp.identify(tmp_path, DATA / f"{file}.leafapp", method), strict=True):
        probabilities = {each.label: each.probability for each in answer.candidates}
        for label, probability in pinned[kind]["probabilities"].items():
            assert probabilities.get(label, 0) == pytest.approx(probability, abs=tolerance)
        assert answer.verdict == pinned[kind]["verdict"]
