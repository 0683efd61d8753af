"""What `evaluate` says beyond accuracy: the cues, the paired tests, and its files."""

import json
from concurrent.futures import Future
from itertools import product

import cv2
import numpy as np
import pytest
from scipy.stats import binomtest
from threadpoolctl import threadpool_info, threadpool_limits

import leafapp
from leafapp import methods
from leafapp.classifiers.classifier import Rows
from leafapp.datasets.files import in_memory
from leafapp.images import synthetic
from leafapp.parallel import in_order, one_blas_thread
from leafapp.plots.reports import EVALUATION_FILES
from leafapp.statistics.paired_tests import in_pairs, sign_flip_p
from leafapp.training import backdrops
from tests.helpers import KINDS, drawn_files, saved, unseen, write


@pytest.mark.parametrize(("won", "lost"), [(0, 0), (5, 5), (9, 2), (0, 7), (300, 240)])
def test_single_photos_give_mcnemars_exact_test(won, lost):
    expected = binomtest(won, won + lost).pvalue if won + lost else 1
    assert sign_flip_p(np.repeat([1, -1, 0], [won, lost, 4])) == pytest.approx(expected)


def test_plants_give_what_all_flips_of_their_signs_give():
    differences = np.array([3, 4, -1, 2, 0, 5, -2])
    sums = [abs(differences @ signs) for signs in product((1, -1), repeat=7)]
    assert sign_flip_p(differences) == pytest.approx(np.mean(np.array(sums) >= 11))


def test_many_photos_of_two_plants_show_no_difference():
    right = {"a": np.ones(40, bool), "b": np.zeros(40, bool), "c": np.ones(40, bool)}
    by_photo, by_plant = (in_pairs(right, [str(n % count) for n in range(40)]) for count in (40, 2))
    assert [test.significant for test in by_photo] == [True, False, True]
    assert by_photo[0].p_adjusted == pytest.approx(3 * by_photo[0].p, abs=0)
    assert (by_plant[0].p, by_plant[0].only_first, by_plant[0].significant) == (0.5, 40, False)


def differing_in(cue, seed):
    leaf = synthetic.draw(KINDS[0], seed, (170, 185, 235) if cue == "background" else (236, 234, 228))
    photo, mask = leaf.photo.astype(np.float32), leaf.mask[..., None]
    if cue == "outline":
        photo = cv2.resize(photo, (480, 640), interpolation=cv2.INTER_AREA)
    elif cue == "colour":
        photo = np.where(mask, photo * [1.7, 0.85, 0.7], photo)
    elif cue == "veins":
        photo = np.where(mask, photo * (1 + 0.05 * np.sin(np.arange(640) * 1.2))[:, None, None], photo)
    return saved(photo.clip(0, 255).astype(np.uint8))


@pytest.mark.slow
@pytest.mark.parametrize("cue", ["outline", "veins", "colour", "background"])
def test_the_one_cue_in_which_two_classes_differ_is_found(tmp_path, cue):
    files = {f"a/{n}.png": differing_in(None, n) for n in range(12)}
    files |= {f"b/{n}.png": differing_in(cue, n) for n in range(12, 24)}
    rates = {name: each.rate for name, each in leafapp.evaluate(write(tmp_path, files), hybrid=False).cues.items()}
    assert rates.pop(cue) > 0.95
    if cue == "outline":
        del rates["veins"]  # squeezing a leaf turns its veins too
    assert max(rates.values()) < 0.8


@pytest.mark.slow
def test_the_default_method_leads_and_every_file_is_written(tmp_path, run):
    files = drawn_files(["heart", "lance"], per_class=6)
    by_plant = {name.replace("/", f"/plant {int(name[-5]) // 2}/"): data for name, data in files.items()}
    result = run("evaluate", write(tmp_path / "set", by_plant), "--no-hybrid", "--output", tmp_path / "out")
    lead, _, rest = result.stdout.partition("The other methods")
    assert "classic, the default method" in lead
    assert "dewi2019" not in lead
    assert "Exact tests on 6 plants" in rest
    written = {name: (tmp_path / "out" / name).read_bytes() for name in EVALUATION_FILES}
    assert written["figures.pdf"].count(b"/Type /Page ") == written["evaluation.html"].count(b"<svg") == 4
    assert b">veins<" in written["figures/cues.svg"]
    assert b"12 photos of 2 classes in 3-fold cross-validation, with folds by plant" in written["methods.txt"]
    report = json.loads(written["evaluation.json"])
    assert (report["cues"]["outline"]["count"], len(report["pairs"])) == (12, 3)


@pytest.mark.slow
def test_a_small_class_waits_in_a_sweep(tmp_path):
    folder = write(tmp_path, drawn_files(["a", "b"]) | {"c/1.jpg": unseen(KINDS[2])})
    result = leafapp.sweep(folder, seeds=1, settings=leafapp.PaperSettings(max_epochs=2), jobs=1)
    assert (result.classes, [(item.name, item.key) for item in result.left_out]) == (
        2,
        [("c/1.jpg", "left_out.class_waits")],
    )


def threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_a_batch_holds_blas_to_one_thread_only_while_the_host_waits(monkeypatch):
    monkeypatch.setattr(Future, "result", lambda _: threads())
    with threadpool_limits(2, "blas"):
        before = threads()
        assert [(waiting, threads()) for waiting in in_order(str, range(9), 2)] == [({1}, before)] * 9


def test_fits_that_overlap_give_the_host_its_threads_back():
    first, second = one_blas_thread(), one_blas_thread()
    with threadpool_limits(2, "blas"):
        before = threads()
        first.__enter__()
        second.__enter__()
        first.__exit__(None, None, None)
        assert threads() == {1}
        second.__exit__(None, None, None)
        assert threads() == before


@pytest.mark.slow
def test_classes_of_one_training_photo_raise_no_warning_of_scikit_learns(recwarn):
    rows, classes = np.random.default_rng(0).normal(size=(48, 7)), np.arange(48) // 2
    once = Rows(features=rows[::2], classes=classes[::2], photo=np.arange(24), source=np.zeros(24, int))
    for name in ("dewi2019", "hidayat2018"):
        methods.get(name).fit(once, leafapp.PaperSettings(max_epochs=2), 0)
    backdrops.check([in_memory(f"{n}.jpg", b"", str(label)) for n, label in enumerate(classes)], 50 * rows)
    assert [str(each.message) for each in recwarn] == []
