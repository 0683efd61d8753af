import json
from typing import get_args

import numpy as np
import pytest
from safetensors import safe_open

from leafapp.networks import siglip2
from leafapp.photos.reading import read_photo
from leafapp.words import picture, vocabulary
from shipping.vocabulary import fingerprint
from tests.helpers import ROOT, SHARED, needs_shared
from tests.test_networks import drawn_input


def latin(name):
    row = vocabulary.find(name)
    return None if row is None else vocabulary.plants()[row].latin


@pytest.mark.parametrize(
    "name",
    [
        "Pogostemon cablin",
        " pogostemon_CABLIN ",
        "PogostemonCablin",
        "Pogostemon cablin (Blanco) Benth.",
        "Pogostemon cablin 'Sidikalang'",
        "Pogostemon patchouli Pellet.",
        "Patchouli",
        "patchouli leaves",
        "Daun nilam",
    ],
)
def test_a_plant_is_found_as_people_write_it(name):
    assert latin(name) == "Pogostemon cablin"


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("Citrus × sinensis (L.) Osbeck", "Citrus sinensis"),
        ("Citrus x aurantifolia", "Citrus aurantiifolia"),
        ("Hibiscus_rosa_sinensis L.", "Hibiscus rosa-sinensis"),
        ("Aloe barbadensis Mill.", "Aloe vera"),
        ("Mentha cordifolia", "Mentha spicata"),
        ("Coleus amboinicus (Origanum vulgare)", "Coleus amboinicus"),
        ("Origanum vulgare", "Origanum vulgare"),
        ("sirih", "Piper betle"),
        ("sirih gading", "Epipremnum aureum"),
    ],
)
def test_synonyms_hybrids_and_like_names(name, expected):
    assert latin(name) == expected


@pytest.mark.parametrize("name", ["", "daun", "Citrus", "jarak", "jambu", "Sidikalang", "Nilam Aceh", "Ak", "plant-1"])
def test_a_name_that_settles_no_species_finds_none(name):
    assert vocabulary.find(name) is None


def test_every_name_leads_to_its_own_plant():
    for row, plant in enumerate(vocabulary.plants()):
        assert plant.poison in get_args(vocabulary.Poison)
        for name in (plant.latin, plant.en, plant.id, *plant.synonyms, *plant.other_names):
            assert vocabulary.find(name) == row, name


def test_the_shipped_vectors_are_those_of_the_shipped_names():
    loaded = vocabulary.load()
    assert loaded.vectors.shape == (len(loaded.plants), siglip2.WIDTH)
    np.testing.assert_allclose(np.linalg.norm(loaded.vectors, axis=1), 1, atol=1e-5)
    with safe_open(vocabulary.VECTORS_FILE, "np") as file:
        assert file.metadata()["sentences"] == fingerprint(), "run python -m shipping.vocabulary"


@pytest.mark.parametrize(
    ("leaf", "expected"),
    [
        (np.s_[100:150, 190:210], np.s_[95:155, 170:230]),
        (np.s_[0:50, 380:400], np.s_[0:60, 340:400]),  # in a corner the square is moved, not cut
        (np.s_[100:150, 10:390], np.s_[:, :]),
        (np.s_[0:0, 0:0], np.s_[:, :]),
    ],
)
def test_the_view_is_a_square_about_the_leaf(leaf, expected):
    photo, mask = np.random.default_rng(0).integers(0, 256, (300, 400, 3), np.uint8), np.zeros((300, 400), bool)
    mask[leaf] = True
    np.testing.assert_array_equal(picture.view(photo, mask), photo[expected])


def test_int8_stays_close_to_transformers(with_words):
    vector = siglip2.embed(drawn_input())
    assert np.linalg.norm(vector) == pytest.approx(1)
    assert vector @ json.loads((ROOT / "tests/data/siglip2_reference.json").read_text()) > 0.993


@needs_shared
@pytest.mark.parametrize("species", ["Carica papaya", "Aloe barbadensis", "Manihot esculenta"])
def test_words_alone_put_a_well_known_plant_near_the_top(with_words, species):
    photo = min(path for folder in ("tropical_more", "other_people") for path in (SHARED / folder / species).glob("*"))
    cosines = vocabulary.load().vectors @ siglip2.embed(read_photo(photo.read_bytes()))
    assert vocabulary.find(species) in np.argsort(-cosines)[:10]
