"""Files with careless metadata, rare formats, and files that must be refused for what they are."""

import io
import struct
import subprocess
import sys

import cv2
import numpy as np
import pytest
from PIL import Image, ImageFile, TiffImagePlugin

from leafapp.errors import PhotoError
from leafapp.images.decode import read_photo, scan_dpi, upright_size
from tests import odd_files
from tests.helpers import CASES, ROOT, needs_cases, saved
from tests.odd_files import UPRIGHT, gap

pytestmark = pytest.mark.filterwarnings("ignore:Corrupt EXIF", "ignore:Truncated File", "ignore:Metadata Warning")
SMALL = UPRIGHT[::5, ::5].copy()


@pytest.mark.parametrize("name", odd_files.careless_files())
def test_whole_pixels_are_read_whatever_else_is_wrong(name):
    data = odd_files.careless_files()[name]
    assert gap(read_photo(data), UPRIGHT) < 2
    assert upright_size(data) == UPRIGHT.shape[1::-1]
    assert scan_dpi(data) is None


@pytest.mark.parametrize("ending", [b"", b"\xff\xd9", bytes(50_000), b"\xff\xe9 trailer"], ids=len)
@pytest.mark.parametrize("options", [{}, {"restart_marker_blocks": 2}], ids=["plain", "restarts"])
def test_a_jpeg_that_lacks_rows_is_refused_wherever_it_stops(options, ending):
    data = saved(SMALL, "JPEG", **options)
    for length in range(len(data) // 2, len(data) - 40, 7):
        with pytest.raises(PhotoError, match="cut short"):
            read_photo(data[:length] + ending)


def test_a_progressive_jpeg_that_lacks_scans_is_refused():
    data = saved(SMALL, "JPEG", progressive=True)
    with pytest.raises(PhotoError, match="cut short"):
        read_photo(data[: data.rindex(b"\xff\xc4")])


@pytest.mark.parametrize("progressive", [False, True])
def test_a_photo_on_mid_grey_is_not_taken_for_a_cut_one(progressive):
    picture = np.pad(SMALL, ((0, 400), (0, 400), (0, 0)), constant_values=128)
    data = saved(picture, "JPEG", optimize=True, progressive=progressive)
    assert np.array_equal(read_photo(data), Image.open(io.BytesIO(data)))


def test_a_host_that_loads_truncated_images_does_not_get_half_a_jpeg_named(monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    with pytest.raises(PhotoError, match="cut short"):
        read_photo(odd_files.broken_files()["cut.jpg"][0])


@pytest.mark.parametrize("padded", [False, True])
@pytest.mark.parametrize("share", [0.3, 0.8])
@pytest.mark.parametrize("options", [{}, {"lossless": True}, {"exif": b"Exif\0\0II*\0\x08\0\0\0\0\0"}], ids=len)
def test_a_cut_off_webp_is_damaged(options, share, padded):
    data = saved(UPRIGHT[::2, ::2], "WEBP", method=0, **options)
    cut = data[: int(share * len(data))]
    with pytest.raises(PhotoError, match="damaged"):
        read_photo(cut.ljust(len(data), b"\0") if padded else cut)


def test_a_whole_webp_may_end_in_zeros():
    picture = UPRIGHT.copy()
    picture[300:] = 255
    data = saved(picture, "WEBP", quality=100, method=1)
    assert data.endswith(bytes(200))
    assert gap(read_photo(data), picture) < 2


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (odd_files.tiff_pages(SMALL, SMALL, SMALL[:90]), "3 pages"),
        (odd_files.tiff_pages(SMALL[:40], SMALL), "2 pages"),
        (saved(SMALL, "GIF", save_all=True, append_images=[Image.fromarray(SMALL[::-1])]), "animation"),
        (saved(SMALL, "TIFF", tiffinfo={50706: b"\1\4\0\0"}), "raw file"),
        (saved(SMALL, "TIFF", tiffinfo={254: 1, 330: 8}), "raw file"),
        (b"II*\0\x10\0\0\0CR\2\0" + bytes(99), "raw file"),
        (b"\0\0\0\x18ftypcrx " + bytes(99), "raw file"),
        (b"FUJIFILMCCD-RAW " + bytes(99), "raw file"),
        (saved(SMALL, "EPS"), "not a JPEG"),
        (b"BMKG says rain", "not a JPEG"),
        (b"P1 has yellow leaves", "not a JPEG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_one_still_picture_says_what_it_is(data, cause):
    with pytest.raises(PhotoError, match=cause):
        read_photo(data)


@pytest.mark.parametrize("bits", [8, 10, 12, 14, 16])
def test_a_grey_scan_fills_the_range_whatever_bits_it_uses(bits):
    grey = cv2.cvtColor(SMALL, cv2.COLOR_RGB2GRAY)
    deep = np.round(grey / 255 * (2**bits - 1)).astype(np.uint16)
    assert gap(read_photo(saved(deep, "TIFF"))[..., 0], grey) < 0.01


def test_a_turned_twelve_bit_scan_is_turned_once():
    stored = np.rot90(SMALL)[..., ::-1].astype(np.uint16) * 16
    data = cv2.imencode(".tiff", stored)[1].tobytes()
    data = data.replace(struct.pack("<HHIH", 284, 3, 1, 1), struct.pack("<HHIH", 274, 3, 1, 6))
    assert gap(read_photo(data), SMALL) < 1.5


# sRGB's (230, 40, 30) in each space, worked out from the standards' matrices and curves.
@pytest.mark.parametrize(
    ("primaries", "transfer", "stored"),
    [(1, 13, (230, 40, 30)), (12, 13, (211, 61, 45)), (9, 13, (188, 77, 46)), (9, 16, (130, 86, 67))],
    ids=["srgb", "p3", "bt2020", "bt2020_pq"],
)
def test_a_heic_whose_colours_are_given_by_codes_is_converted(primaries, transfer, stored):
    codes = {"color_primaries": primaries, "transfer_characteristics": transfer, "matrix_coefficients": 6}
    data = saved(np.full((64, 64, 3), stored, np.uint8), "HEIF", quality=-1, chroma=444, full_range_flag=1, **codes)
    assert b"nclx" in data
    assert gap(read_photo(data), (230, 40, 30)) < 4


def test_an_avif_in_display_p3_is_converted():
    data = saved(np.full((64, 64, 3), (211, 61, 45), np.uint8), "AVIF", quality=100, speed=10)
    assert gap(read_photo(data.replace(b"nclx\0\1", b"nclx\0\x0c")), (230, 40, 30)) < 4


def test_a_photo_is_read_at_any_size_up_to_its_own():
    data = odd_files.turned(cv2.resize(UPRIGHT, (1300, 1600)), 6)
    assert [read_photo(data, side).shape[:2] for side in (400, 1280, 6000)] == [(400, 325), (1280, 1040), (1600, 1300)]


def exif_of(make, **of_the_lens):
    exif = Image.Exif()
    exif[0x010F] = make
    exif.get_ifd(0x8769).update({0x829D: TiffImagePlugin.IFDRational(18, 10)} if of_the_lens else {})
    return exif


@pytest.mark.parametrize(
    ("kind", "options", "dpi"),
    [
        ("PNG", {"dpi": (300, 300)}, 300),
        ("TIFF", {"dpi": (600, 600)}, 600),
        ("JPEG", {"dpi": (200, 200), "exif": exif_of("CanoScan")}, 200),
        ("JPEG", {"dpi": (300, 300), "exif": exif_of("NIKON", aperture=True)}, None),
        ("JPEG", {"dpi": (300, 300), "exif": exif_of("samsung")}, None),
        ("JPEG", {"dpi": (72, 72)}, None),
        ("PNG", {"dpi": (96, 96)}, None),
        ("TIFF", {"dpi": (300, 150)}, None),
    ],
)
def test_only_a_scan_has_a_dpi(kind, options, dpi):
    assert scan_dpi(saved(SMALL, kind, **options)) == dpi


def test_a_hosts_own_limit_on_pixels_neither_refuses_nor_warns(monkeypatch, recwarn):
    files = [saved(SMALL, kind) for kind in ("JPEG", "PNG", "TIFF", "HEIF")]
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 100)
    assert {read_photo(data).shape for data in files} == {SMALL.shape}
    assert not recwarn


def test_reading_changes_nothing_in_the_hosts_pillow(tmp_path):
    for name in ("leaf.heic", "deep.tiff"):
        (tmp_path / name).write_bytes(odd_files.colour_files()[name])
    for name in ("long_history.png", "no_end.jpg", "turned.avif", "leaf.bmp"):
        (tmp_path / name).write_bytes(odd_files.careless_files()[name])
    script = """
import pathlib, sys, warnings
import cv2, numpy, pillow_heif
from PIL import Image, ImageFile, PngImagePlugin
def state():
    Image.init()
    options = {name: repr(value) for name, value in vars(pillow_heif.options).items() if name.isupper()}
    limits = Image.MAX_IMAGE_PIXELS, ImageFile.LOAD_TRUNCATED_IMAGES, PngImagePlugin.MAX_TEXT_CHUNK
    return limits, dict(Image.OPEN), dict(Image.SAVE), dict(Image.EXTENSION), options, list(warnings.filters)
before = state()
from leafapp.images.decode import read_photo
shapes = {read_photo(path.read_bytes()).shape for path in pathlib.Path(sys.argv[1]).iterdir()}
assert state() == before
print(*shapes, "HEIF" in Image.OPEN)
"""
    done = subprocess.run([sys.executable, "-c", script, tmp_path], cwd=ROOT, capture_output=True, text=True)
    assert done.stdout.strip() == f"{UPRIGHT.shape} False", done.stderr


@needs_cases
def test_the_known_cases():
    refused = {"raw.dng": "raw file", "three_pages.tif": "3 pages", "cover_page.tif": "2 pages"}
    control = read_photo((CASES / "formats/control.jpg").read_bytes())
    for path in (CASES / "formats").iterdir():
        if path.name in refused:
            with pytest.raises(PhotoError, match=refused[path.name]):
                read_photo(path.read_bytes())
        else:
            assert gap(read_photo(path.read_bytes()), control) < 2, path.name


@pytest.mark.parametrize("kind", ["HEIF", "AVIF"])
def test_a_heic_or_avif_that_was_filled_up_with_zeros_is_damaged(kind):
    exif = Image.Exif()
    exif[271] = "Padded"
    data = saved(UPRIGHT[::2, ::2], kind, exif=exif.tobytes() + bytes(300))
    assert gap(read_photo(data + bytes(999)), UPRIGHT[::2, ::2]) < 8
    with pytest.raises(PhotoError, match="damaged"):
        read_photo(data[: len(data) * 2 // 3].ljust(len(data), b"\0"))
