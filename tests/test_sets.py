import contextlib
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from leafapp import limits
from leafapp.errors import LeafappError, PhotoError, PhotoSetError
from leafapp.photos.sets import open_set
from tests.helpers import write, zipped

FILES = {"Añil/10.JPG": b"a", "Añil/2.jpg": b"b", "广藿香/plant 1/1.jpg": b"c", "广藿香/plant 2/deep/1.jpg": b"d"}
EXPECTED = [("Añil", "", b"b"), ("Añil", "", b"a"), ("广藿香", "plant 1", b"c"), ("广藿香", "plant 2", b"d")]
LITTER = {".DS_Store": b"x", "Añil/Thumbs.db": b"x", "Añil/._2.jpg": b"x", "__MACOSX/Añil/._2.jpg": b"x"}


def contents(photos):
    return [(photo.label, photo.plant, photo.read()) for photo in photos.photos]


@pytest.mark.parametrize("wrapping", ["", "my photos/", "a/b/"])
def test_folder_and_zip_agree_whatever_wraps_and_litters_them(tmp_path, wrapping):
    files = {wrapping + name: data for name, data in (FILES | LITTER).items()}
    assert contents(open_set(write(tmp_path, files))) == EXPECTED
    assert contents(open_set(zipped(files), name="set.zip")) == EXPECTED


def test_a_zip_from_macos_has_unflagged_decomposed_names():
    name = unicodedata.normalize("NFD", "Añil").encode()
    data = zipped({"X" * len(name) + "/1.jpg": b"a", "b/1.jpg": b"b"}).replace(b"X" * len(name), name)
    assert {photo.label for photo in open_set(data, name="set.zip").photos} == {"Añil", "b"}


def test_a_zip_from_windows_has_backslashes_and_a_legacy_code_page():
    data = zipped({"AXil\\1.jpg": b"a", "b\\1.jpg": b"b"}).replace(b"AXil", "Añil".encode("cp437"))
    assert {photo.label for photo in open_set(data, name="set.zip").photos} == {"Añil", "b"}


@pytest.mark.parametrize("twin", ["añil", "Añil ", "A ñil", unicodedata.normalize("NFD", "Añil")])
def test_classes_that_look_alike_are_named(twin):
    with pytest.raises(PhotoSetError, match="differ only") as refusal:
        open_set(zipped({"Añil/1.jpg": b"a", f"{twin}/1.jpg": b"b"}), name="set.zip")
    assert f'"{twin}"' in str(refusal.value)
    assert '"Añil"' in str(refusal.value)


def test_a_file_outside_the_classes_is_reported():
    assert open_set(zipped(FILES | {"loose.jpg": b"x"}), name="set.zip").passed_over[0].name == "loose.jpg"


def test_paths_that_climb_stay_inside():
    photos = open_set(zipped({"../../x/1.jpg": b"a", "/y/1.jpg": b"b"}), name="set.zip")
    assert [photo.name for photo in photos.photos] == ["x/1.jpg", "y/1.jpg"]


@pytest.mark.parametrize(("limit", "value", "cause"), [("ZIP_MEMBERS", 3, "3 files"), ("ZIP_BYTES", 5000, "MB")])
def test_a_zip_past_a_limit_is_refused(monkeypatch, limit, value, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(PhotoSetError, match=f"set.zip.*{cause}"):
        open_set(zipped(FILES | {"Añil/zeros.jpg": bytes(100_000)}), name="set.zip")


def test_a_huge_directory_is_refused_before_it_is_parsed(monkeypatch):
    monkeypatch.setattr(limits, "ZIP_MEMBERS", 3)
    data = zipped({f"a/{number}.jpg": b"" for number in range(100)})
    with pytest.raises(PhotoSetError, match="3 files"):  # parsing would have found the damage
        open_set(data.replace(b"PK\1\2", b"XXXX"), name="set.zip")


def test_an_oversized_member_is_refused_without_unpacking(monkeypatch):
    monkeypatch.setattr(limits, "PHOTO_BYTES", 1000)
    with pytest.raises(PhotoError, match="limit"):
        open_set(zipped({"a/1.jpg": bytes(2000), "b/1.jpg": b""}), name="set.zip").photos[0].read()


def test_a_link_that_loops_is_walked_once(tmp_path):
    (write(tmp_path, FILES) / "Añil" / "back").symlink_to(tmp_path)
    assert contents(open_set(tmp_path)) == EXPECTED


@given(st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 255)), min_size=1, max_size=8))
def test_a_damaged_zip_gives_true_contents_or_a_message(changes):
    data = bytearray(zipped(FILES))
    for place, value in changes:
        data[place % len(data)] = value
    with contextlib.suppress(LeafappError):
        assert {photo.read() for photo in open_set(bytes(data), name="set.zip").photos} <= {b"", *FILES.values()}
