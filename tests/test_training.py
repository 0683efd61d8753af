import io
from dataclasses import replace
from datetime import date

import numpy as np
import pytest
from PIL import Image

import leafapp
from leafapp import methods
from leafapp.digests import digest
from leafapp.errors import ModelError, PhotoSetError
from leafapp.features import shape
from leafapp.images.decode import read_photo
from leafapp.images.pixels import encode, resize
from leafapp.images.synthetic import draw
from leafapp.model import file as model_file
from leafapp.model import fingerprint
from leafapp.model.classes import ClassInfo
from leafapp.service import training
from leafapp.training import folds
from leafapp.training.advice import advise, findings
from leafapp.training.cross_validation import CrossValidator, trials
from leafapp.training.known_names import label_of
from leafapp.training.training_set import TrainingSet
from tests.helpers import KINDS, ROOT, drawn_files, saved, unseen, unzipped, write, zipped


@pytest.mark.parametrize("method", ["classic", "dewi2019", "hidayat2018"])
def test_nothing_of_a_test_fold_reaches_scaling_training_or_calibration(small_model, method):
    study = training.feature_table_of(TrainingSet.continuing(leafapp.load_model(small_model)), hybrid=False)
    validator, runs = CrossValidator.of(study, methods.get(method)), trials(study, folds.assign(study.groups))[:2]
    table, watched = validator.table, np.flatnonzero(runs[0].tested)[0]
    spoiled = table.rows.copy()
    spoiled[runs[0].tested[table.photo] & ~((table.photo == watched) & table.original)] *= 50
    before, after = (
        each.test(runs, each.rules(runs)).predictions.probabilities
        for each in (validator, replace(validator, table=replace(table, rows=spoiled)))
    )
    np.testing.assert_allclose(before[watched], after[watched], atol=1e-6)
    assert not np.allclose(before[runs[1].tested], after[runs[1].tested])


def test_stored_counts_obey_the_poison_rule(small_model):
    base = leafapp.load_model(small_model)
    study = training.feature_table_of(TrainingSet.continuing(base), hybrid=False)
    validator, runs = CrossValidator.of(study, methods.get("classic")), trials(study, folds.assign(study.groups))
    rules = validator.rules(runs)
    softened = [
        replace(rule, calibration=rule.calibration.model_copy(update={"levels": (lax(rule.calibration.levels[0]),)}))
        for rule in rules
    ]
    marked = [replace(rule, poisonous=np.array([True, False, False])) for rule in softened]
    assert validator.test(runs, softened).predictions.identified.all()
    assert validator.test(runs, marked).predictions.identified.tolist() == [True] * 6 + [False] * 12


@pytest.mark.slow
def test_the_smallest_model_that_names_also_named_in_testing(tmp_path):
    record = leafapp.train(write(tmp_path, drawn_files(["a", "b", "c"], 4)), hybrid=False).model.record
    assert record.calibration.can_name
    assert record.metrics.identified.count == record.metrics.identified_right.count > 0


def lax(level):
    """Names anything, and leaves every class a fair chance."""
    return level.model_copy(update={"threshold": 0, "inverse_temperature": 1e-3, "midpoint": -10})


@pytest.mark.slow
def test_a_zip_on_one_core_gives_the_same_file_as_the_folder_on_all(small_set, small_model, tmp_path):
    files = {f"wrap/{path.relative_to(small_set).as_posix()}": path.read_bytes() for path in small_set.rglob("*.jpg")}
    (tmp_path / "set.zip").write_bytes(zipped(files | {"__MACOSX/x": b""}))
    again = leafapp.train(
        tmp_path / "set.zip", hybrid=False, jobs=1, local_names={"heart": "Hati"}, notes={"heart": "2.9% oil"}
    ).model
    renamed = tuple(replace(leaf, name=leaf.name.removeprefix("wrap/")) for leaf in again.specimens)
    assert digest(model_file.dumps(replace(again, specimens=renamed))) == digest(small_model.read_bytes())


@pytest.mark.slow
def test_every_photo_that_is_left_out_is_named(tmp_path, run):
    files = drawn_files(["a", "b"])
    files |= {
        "a/again.png": saved(read_photo(files["a/0.jpg"])),
        "a/both.jpg": files["b/1.jpg"],
        "a/blank.png": saved(np.full((200, 200, 3), 230, np.uint8)),
        "a/two.png": saved(np.hstack([draw(KINDS[0], 9).photo, draw(KINDS[3], 9).photo])),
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
        "a/two.png: It shows 2 leaves",
        "b/EMPTY.JPG: The file is empty",
        "b/notes.txt",
    ):
        assert line in result.stderr
    model = leafapp.load_model(tmp_path / "m.leafapp")
    assert len(model.specimens) == 7
    assert (model.record.metrics.accuracy.of, model.record.metrics.confusion[0][-1]) == (8, 1)  # the blank is a miss
    assert "will never give one name" in result.stdout
    assert "cannot_name" in next(leafapp.identify(unseen(KINDS[0]), model)).advice
    assert "will flatter" in result.stdout


def test_a_class_without_enough_photos_waits_by_name_and_the_rest_train(tmp_path, run):
    files = drawn_files(["a", "b"]) | {f"c/{n}.jpg": b"broken" for n in range(3)} | {"d/1.jpg": unseen(KINDS[2])}
    result = run("train", write(tmp_path / "set", files), "--output", tmp_path / "m.leafapp", "--no-hybrid")
    assert leafapp.load_model(tmp_path / "m.leafapp").labels == ["a", "b"]
    assert "The class c waits for more photos: it has 0" in result.stderr
    assert "d/1.jpg: The class d waits for more photos: it has 1" in result.stderr


def test_training_stops_if_fewer_than_two_classes_have_enough_photos(tmp_path):
    with pytest.raises(PhotoSetError, match=r"Too few: c \(0\)"):
        leafapp.train(write(tmp_path, drawn_files(["a"]) | {f"c/{n}.jpg": b"broken" for n in range(3)}), hybrid=False)


def test_a_folder_with_a_known_classes_common_name_adds_to_that_class(small_model, tmp_path, run):
    folder = write(tmp_path / "set", {"hati/new.jpg": unseen(KINDS[0]), "Sirih/one.jpg": unseen(KINDS[3])})
    result = run("train", folder, "--base", small_model, "--output", tmp_path / "m.leafapp", "--no-hybrid")
    model = leafapp.load_model(tmp_path / "m.leafapp")
    assert (result.exit_code, model.labels) == (0, ["heart", "lance", "lobed"])
    assert [leaf.label for leaf in model.specimens if leaf.name == "hati/new.jpg"] == ["heart"]
    assert "hati is taken as the known class heart" in result.output


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        ("sirsak", "Annona muricata"),
        ("Daun jambu_biji", "Psidium guajava"),
        ("Ubi kayu", "Manihot esculenta"),
        ("Aloe vera", "Aloe barbadensis"),
        *((name, name) for name in ("Mangifera indica Arumanis", "Jeruk", "Oregano", "Nilam", "Pogostemon cablin")),
    ],
)
def test_a_name_means_a_class_only_if_it_is_that_classes_own(typed, label):
    variety = ClassInfo(label="Sidikalang", species="Pogostemon cablin", latin="Pogostemon cablin")
    assert label_of(typed, [*leafapp.load_model("tropical").manifest.classes, variety]) == label


@pytest.mark.slow
def test_a_saved_model_takes_another_class_and_keeps_its_marks(small_model, tmp_path, monkeypatch):
    base, computed, features = leafapp.load_model(small_model), [], shape.features
    base = replace(base, manifest=base.manifest.model_copy(update={"medicinal": True, "drawn": True}))
    monkeypatch.setattr(shape, "features", lambda mask: computed.append(1) or features(mask))
    more = write(tmp_path, {f"toothed/{seed}.png": saved(draw(KINDS[3], seed).photo) for seed in range(5)})
    model = leafapp.train(more, base=base, hybrid=False).model
    assert model.labels == ["heart", "lance", "lobed", "toothed"]
    assert (len(model.specimens), model.info("heart").local_name) == (23, "Hati")
    assert (model.manifest.medicinal, model.manifest.drawn) == (True, True)
    assert len(computed) == 5 * 7  # only the new photos and their copies
    manifest = model_file.loads(model_file.dumps(model), "x.leafapp").manifest
    assert (manifest.created, manifest.release, manifest.base.name) == (date.today(), leafapp.__version__, "small")
    assert "Of the 18 earlier photos, small got 18 right and this model gets 18" in " ".join(findings(model, "en"))
    assert (manifest.base.new_photos.before.count, manifest.base.new_photos.after.count) == (0, 5)
    with pytest.raises(ModelError, match="no cut-out leaves"):
        leafapp.train(more, base=ROOT / "tests/data/format-1-no-leaves.leafapp", hybrid=False)


@pytest.mark.slow
def test_a_shipped_model_grows_from_its_feature_rows(tmp_path):
    more = write(
        tmp_path,
        {f"blue/{seed}.png": saved(draw(KINDS[3], seed).photo[:, ::2, ::-1].copy()) for seed in range(100, 105)},
    )
    base, model = leafapp.load_model("practice"), leafapp.train(more, base="practice", hybrid=False).model
    assert model.labels == [*KINDS, "blue"]
    assert sum(bool(leaf.cutout) for leaf in model.specimens) == 5
    np.testing.assert_array_equal(model.summaries.typical[:4], base.summaries.typical)
    assert [each.candidates[0].label for each in leafapp.identify(map(unseen, KINDS), model)] == KINDS


def test_a_photo_that_the_base_has_under_another_label_counts_under_neither(small_model, small_set, tmp_path):
    trained = leafapp.train(
        write(tmp_path, {"lance/x.jpg": (small_set / "heart/0.jpg").read_bytes()}), base=small_model, hybrid=False
    )
    assert {item.name: item.tell() for item in trained.left_out} == {
        "heart/0.jpg": "The same photo is also in lance, as lance/x.jpg.",
        "lance/x.jpg": "The same photo is also in heart, as heart/0.jpg.",
    }
    assert np.bincount(trained.model.summaries.classes).tolist() == [5, 6, 6]


def test_a_moved_photo_takes_its_new_label_and_is_then_the_most_doubted(small_model):
    trained = leafapp.train(None, base=small_model, move={"heart/0.jpg": "lance"}, hybrid=False)
    assert np.bincount(trained.model.summaries.classes).tolist() == [5, 7, 6]
    leaf, guess, _ = trained.model.doubted(1)[0]
    assert (leaf.name, leaf.label, guess) == ("heart/0.jpg", "lance", "heart")


def test_a_class_that_names_a_species_gets_its_poison_mark():
    data = TrainingSet().with_classes(["Nerium oleander", "singkong", "Sidikalang", "Tapaktuan"])
    assert [info.poison_mark for info in data.classes.values()] == [
        "answer.poisonous",
        None,
        None,
        "answer.poisonous_raw",
    ]
    assert training.wants_words(data.with_classes(["Mangifera indica"]))
    assert not training.wants_words(TrainingSet().with_classes(["Apel", "Kelapa", "Manalagi"]))  # varieties of mango
    varieties = TrainingSet().with_classes(["Sidikalang", "Tapaktuan"])
    for label in varieties.classes:
        varieties = varieties.describing(label, species="nilam")
    assert {info.species for info in varieties.classes.values()} == {"Pogostemon cablin"}
    assert not training.wants_words(varieties)


def test_a_model_file_holds_no_picture_but_the_cut_outs(small_model):
    members, model = unzipped(small_model.read_bytes()), leafapp.load_model(small_model)
    pictures = {data for name, data in members.items() if name.endswith(".webp")}
    assert pictures == {leaf.cutout for leaf in model.specimens}
    assert {leaf.fingerprint.size for leaf in model.specimens} == {41}
    for data in pictures:  # nothing of the photo lies under the transparent part
        rgba = np.array(Image.open(io.BytesIO(data)).convert("RGBA"))
        assert rgba[:8, :8, :3].std() < 3


@pytest.mark.slow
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


def test_other_leaves_under_a_fixed_camera_are_other_photos_and_a_saved_copy_is_not():
    photos = np.full((6, 960, 720, 3), 40, np.uint8)
    photos[:, 80:880, 70:650] = 235
    for seed, photo in enumerate(photos):
        leaf = resize(draw(KINDS[0], seed).photo, 220, 220)
        photo[400:620, 250:470] = leaf * (235 / np.median(leaf, axis=(0, 1)).clip(235))
    prints = np.array([fingerprint.of_photo(photo) for photo in photos])
    copies = (fingerprint.of_photo(read_photo(encode(resize(photo, 360, 480), quality=60))) for photo in photos)
    assert [fingerprint.matches(copy, prints).tolist() for copy in copies] == [[place] for place in range(6)]
