from dataclasses import replace

import numpy as np
import pytest

import leafapp
from leafapp.errors import ModelError, PhotoSetError
from leafapp.model import file as model_file
from leafapp.model.atlas import differences
from leafapp.photos.drawing import draw
from leafapp.photos.reading import read_photo
from leafapp.settings import PaperSettings
from leafapp.training import evaluation, folds
from leafapp.training.advice import advise
from leafapp.training.describing import describe_all
from leafapp.training.learning import Learner
from tests.helpers import KINDS, drawn_files, saved, write, zipped


def test_a_plant_stays_in_one_fold_and_few_plants_mean_few_folds():
    plants = [*"aaabbbcc", *"aabbccdd"]
    split = folds.assign(np.repeat([0, 1], 8), plants)
    assert (split.count, split.by_plant) == (3, True)
    assert (
        len({(index // 8, plant, fold) for index, (plant, fold) in enumerate(zip(plants, split.fold, strict=True))})
        == 7
    )
    assert set(split.fold[:8]) == set(split.fold[8:]) == {0, 1, 2}


@pytest.mark.parametrize("plant", ["", "only"])
def test_without_plants_consecutive_shots_stay_together(plant):
    split = folds.assign(np.repeat([0, 1], 14), [plant] * 28)
    assert split.fold[:14].tolist() == [0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, 3, 4, 4]
    assert not split.by_plant


def test_training_can_be_held_to_a_few_per_class():
    classes, allowed = np.repeat([0, 1], 10), np.arange(20) % 2 == 0
    chosen = folds.limited(classes, allowed, 3, seed=0)
    assert np.bincount(classes[chosen]).tolist() == [3, 3]
    assert not (chosen & ~allowed).any()


@pytest.mark.parametrize("method", ["classic", "dewi2019", "hidayat2018"])
def test_nothing_of_a_test_fold_reaches_scaling_training_or_calibration(small_model, method):
    study = describe_all(leafapp.load_model(small_model).specimens, hybrid=False, copies=2)
    learner = Learner.of(study, method, PaperSettings())
    split = folds.assign(study.classes, study.plants)
    test = split.fold == 0
    spoiled = learner.table.rows.copy()
    watched = np.flatnonzero(test)[0]
    spoiled[test[learner.table.photo] & ~((learner.table.photo == watched) & learner.table.original)] *= 50
    before, after = (
        evaluation.held_out_answers(each, split, None)[0]
        for each in (learner, replace(learner, table=replace(learner.table, rows=spoiled)))
    )
    np.testing.assert_allclose(before[watched], after[watched], atol=1e-6)
    assert not np.allclose(before[~test], after[~test])


def test_a_zip_on_one_core_gives_the_same_file_as_the_folder_on_all(small_set, small_model, tmp_path):
    files = {f"wrap/{path.relative_to(small_set).as_posix()}": path.read_bytes() for path in small_set.rglob("*.jpg")}
    (tmp_path / "set.zip").write_bytes(zipped(files | {"__MACOSX/x": b""}))
    again = leafapp.train(
        tmp_path / "set.zip", hybrid=False, jobs=1, local_names={"heart": "Hati"}, notes={"heart": "2.9% oil"}
    ).model
    renamed = tuple(replace(leaf, name=leaf.name.removeprefix("wrap/")) for leaf in again.specimens)
    assert model_file.dumps(replace(again, specimens=renamed)) == small_model.read_bytes()


def test_every_photo_that_is_left_out_is_named(tmp_path, run):
    files = drawn_files(["a", "b"])
    files |= {
        "a/again.png": saved(read_photo(files["a/0.jpg"])),
        "a/both.jpg": files["b/1.jpg"],
        "a/blank.png": saved(np.full((200, 200, 3), 230, np.uint8)),
        "b/EMPTY.JPG": b"",
        "b/notes.txt": b"picked in May",
    }
    result = run("train", write(tmp_path / "set", files), "--output", tmp_path / "m.leafapp", "--no-hybrid")
    assert result.exit_code == 1
    for line in (
        "a/again.png: It is the same photo as a/0.jpg",
        "a/both.jpg: The same photo is also in b",
        "b/1.jpg: The same photo is also in a",
        "a/blank.png: No leaf",
        "b/EMPTY.JPG: The file is empty",
        "b/notes.txt",
    ):
        assert line in result.stderr
    assert len(leafapp.load_model(tmp_path / "m.leafapp").specimens) == 7
    assert "will flatter" in result.stdout


def test_a_class_without_enough_photos_stops_training(tmp_path):
    with pytest.raises(PhotoSetError, match=r"Too few: c \(0\)"):
        leafapp.train(write(tmp_path, drawn_files(["a", "b"]) | {"c/1.jpg": b"broken"}), hybrid=False)


def test_a_saved_model_takes_another_class(small_model, tmp_path):
    more = write(tmp_path, {f"toothed/{seed}.png": saved(draw(KINDS[3], seed).photo) for seed in range(5)})
    model = leafapp.train(more, base=small_model, hybrid=False).model
    assert model.labels == ["heart", "lance", "lobed", "toothed"]
    assert (len(model.specimens), model.info("heart").local_name) == (23, "Hati")
    with pytest.raises(ModelError, match="no cut-out leaves"):
        leafapp.train(more, base="practice", hybrid=False)


def test_advice_names_a_telling_background_and_classes_that_get_mixed_up(tmp_path, small_model):
    papers = {"a": (240, 240, 240), "b": (200, 200, 250), "c": (250, 200, 200)}
    files = {
        f"{label}/{n}.png": saved(draw(KINDS[label == "c"], 10 * ord(label) + n, paper).photo)
        for label, paper in papers.items()
        for n in range(8)
    }
    advice = " ".join(advise(leafapp.train(write(tmp_path, files), hybrid=False).model, "en"))
    assert "The background alone" in advice
    assert "a and b get mixed up" in advice
    assert "The background alone" not in " ".join(advise(leafapp.load_model(small_model), "en"))


def test_traits_tell_the_drawings_apart_as_they_were_drawn():
    model = leafapp.load_model("practice")
    heart, lance, _, toothed = range(4)
    assert ("slenderness", lance) in [(each.trait, each.more) for each in differences(model.atlas, [heart, lance])[:3]]
    assert ("teeth", toothed) in [(each.trait, each.more) for each in differences(model.atlas, [heart, toothed])[:4]]
