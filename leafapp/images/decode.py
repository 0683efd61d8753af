"""A file's bytes to an upright sRGB array, and what the file says of its size and scale."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from datetime import date
from functools import partial
from numbers import Real
from typing import Any, TypeVar

import numpy as np
from PIL import ExifTags, Image

from leafapp import limits
from leafapp.arrays import Rgb
from leafapp.errors import PhotoError
from leafapp.images import colours, repair
from leafapp.images.formats import SUFFIXES, open_picture
from leafapp.images.pixels import as_array, shrink

__all__ = ["SUFFIXES", "WORKING_SIDE", "capture_date", "check_size", "read_photo", "scan_dpi", "upright_size"]

T = TypeVar("T")
Tag = ExifTags.Base

WORKING_SIDE = 960  # just under a quarter of a 12-megapixel photo, a size that JPEG decodes to directly
_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_OF_A_LENS = (Tag.ExposureTime, Tag.FNumber, Tag.FocalLength, Tag.ISOSpeedRatings, Tag.LensModel)
_SCANNER = re.compile(r"scan|perfection|expression|lide|mfp|mfc|dcp|(desk|office|laser)jet", re.IGNORECASE)
_OF_SCANNERS = ("JPEG", "PNG", "TIFF", "BMP")
_LEAST_DPI = 100  # 72 and 96 are what programs write when they know nothing
_STOCK_DPI = (120, 144, 180, 192, 240, 350)  # of screens, and of cameras and raw converters
_LARGE_PIXELS = 8 * limits.MB
_large_decode = threading.Lock()  # large pictures are unpacked one at a time, which bounds memory


def check_size(size: int) -> None:
    if size > limits.PHOTO_BYTES:
        raise PhotoError("error.photo_bytes", limit=limits.PHOTO_BYTES // limits.MB)


def read_photo(data: bytes, side: int = WORKING_SIDE) -> Rgb:
    """Decode a picture by its content, with a long side of at most `side`. Raises PhotoError."""
    with _as_photo_error():
        pixels = partial(_pixels, side=side)
        photo = _from_file(data, pixels)
        if data.startswith(b"WEBP", 8) and (changed := repair.webp_with_other_tail(data)):
            with suppress(PhotoError):
                if np.array_equal(photo, _from_file(changed, pixels)):
                    raise EOFError("the picture stops short")
        changed = repair.heif_with_other_tail(data) if data.startswith(b"ftyp", 4) else None
        if changed and not np.array_equal(photo, _from_file(changed, pixels)):
            raise EOFError("the picture stops short")
        return photo


def upright_size(data: bytes) -> tuple[int, int]:
    """The full width and height of a photo that `read_photo` accepts."""

    def size(image: Image.Image, _: bytes) -> tuple[int, int]:
        return (image.height, image.width) if _orientation(image) in (5, 6, 7, 8) else image.size

    with _as_photo_error():
        return _from_file(data, size)


def capture_date(data: bytes) -> date | None:
    """The day on which the camera says that it took the photo. An editor's date of saving does not count."""

    def day(image: Image.Image, _: bytes) -> date | None:
        for tag in (Tag.DateTimeOriginal, Tag.DateTimeDigitized):
            with suppress(Exception):  # a clock that was never set writes zeros or blanks
                exif = image.getexif()
                stated = exif.get_ifd(ExifTags.IFD.Exif).get(tag) or exif[tag]
                return date(*map(int, re.findall(r"\d+", stated)[:3]))
        return None

    with _as_photo_error():
        return _from_file(data, day)


def scan_dpi(data: bytes) -> float | None:
    """The resolution that a scan states. None for a camera's file, a stock value, or two values that differ."""

    def dpi(image: Image.Image, _: bytes) -> float | None:
        try:
            across, down = (round(float(value), 1) for value in image.info["dpi"])
        except (KeyError, TypeError, ValueError):
            return None
        exif = image.getexif()
        if image.format == "JPEG" and isinstance(other := exif.get(Tag.XResolution), Real):
            other = float(other) * (2.54 if exif.get(Tag.ResolutionUnit) == 3 else 1)
            if other >= _LEAST_DPI and abs(other - across) > 1:  # an editor changed one of the two
                return None
        is_real = _LEAST_DPI <= across <= 100_000 and across == down and across not in _STOCK_DPI
        return across if is_real and image.format in _OF_SCANNERS and not _names_a_camera(image) else None

    with _as_photo_error():
        return _from_file(data, dpi)


@contextmanager
def _as_photo_error() -> Iterator[None]:
    try:
        yield
    except PhotoError:
        raise
    except Image.DecompressionBombError as error:
        raise PhotoError("error.photo_pixels", limit=limits.FULL_DECODE_PIXELS // limits.MB) from error
    except MemoryError as error:
        raise PhotoError("error.photo_memory") from error
    except Exception as error:  # a decoder may raise anything at a damaged file
        raise PhotoError("error.photo_damaged") from error


def _from_file(data: bytes, read: Callable[[Image.Image, bytes], T]) -> T:
    """`read` on the opened picture or, if that fails, on the same picture without whatever else the file holds."""

    def attempt(version: bytes, exif: bytes = b"") -> T:
        with open_picture(version) as image:
            if exif:
                image.info["exif"] = exif
            image.info["salvaged"] = version is not data
            return read(image, version)

    check_size(len(data))
    if not data:
        raise PhotoError("error.photo_empty")
    with _unless_damaged():
        return attempt(data)
    if data.startswith(b"\xff\xd8"):
        first, second = (attempt(version, repair.jpeg_exif(data)) for version in repair.jpeg_endings(data))
        if np.array_equal(np.asarray(first), np.asarray(second)):
            return first
    elif data.startswith(b"\x89PNG"):
        for version in repair.plainer_pngs(data):
            with _unless_damaged():
                return attempt(version)
    raise PhotoError("error.photo_damaged")


@contextmanager
def _unless_damaged() -> Iterator[None]:
    try:
        yield
    except (PhotoError, MemoryError, Image.DecompressionBombError):
        raise
    except Exception:
        return


def _pixels(image: Image.Image, data: bytes, side: int) -> Rgb:
    full_pixels, scale = image.width * image.height, min(1.0, side / max(image.size))
    image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
    # A progressive JPEG holds all its coefficients, whatever size it is decoded to.
    held = full_pixels if image.info.get("progressive") else image.width * image.height
    with _large_decode if held > _LARGE_PIXELS else nullcontext():
        is_deep = colours.has_deep_colour(image)
        image.load()
        if image.format == "JPEG" and not image.info["salvaged"] and _may_lack_rows(image, data):
            raise EOFError("rows may be missing")
        space, turn = colours.ColourSpace.of(image, data), _TURNS.get(_orientation(image))
        picture = colours.with_low_bits(image, data) if is_deep else image
        if turn is not None:
            picture = picture.transpose(turn)
            image.close()
        picture = colours.eight_bit(picture)
        if (factor := max(picture.size) // side) > 1:
            picture = picture.reduce(factor)
        alpha = picture.getchannel("A") if picture.mode == "RGBA" else None
        picture = space.to_srgb(picture.convert("RGB") if alpha else picture)
        if alpha:
            picture = Image.composite(picture, Image.new("RGB", picture.size, "white"), alpha)
        return shrink(as_array(picture), side)


def _may_lack_rows(image: Image.Image, data: bytes) -> bool:
    """libjpeg reports no error for these: it decodes a tail of zeros, and fills in grey after an early end marker."""
    corner = np.array(image.getpixel((image.width - 1, image.height - 1)), ndmin=1)
    has_no_end = data.endswith(bytes(16)) and data.rfind(b"\xff\xd9") < data.rfind(b"\xff\xda")
    return has_no_end or set(corner.tolist()) <= {127, 128}


def _exif(image: Image.Image) -> dict[int, Any]:
    """The tags that we read, as far as each can be parsed. Bad metadata never costs a photo."""
    found = {}
    for tag in (Tag.Orientation, Tag.Make, Tag.Model, Tag.Software):
        with suppress(Exception):
            found[int(tag)] = image.getexif()[tag]
    return found


def _orientation(image: Image.Image) -> int:
    """What is left to do: Pillow turns a TIFF, and libheif a HEIC, on opening."""
    value = 1 if image.format == "TIFF" else _exif(image).get(Tag.Orientation, 1)
    return int(value) if value in range(1, 9) else 1


def _names_a_camera(image: Image.Image) -> bool:
    """Scanners state their make too, so a maker counts as a camera's unless the names are a scanner's."""
    with suppress(Exception):
        if any(tag in image.getexif().get_ifd(ExifTags.IFD.Exif) for tag in _OF_A_LENS):
            return True
    tags = _exif(image)
    names = " ".join(str(tags.get(tag, "")) for tag in (Tag.Make, Tag.Model, Tag.Software))
    return image.format == "HEIF" or (bool(tags.get(Tag.Make) or tags.get(Tag.Model)) and not _SCANNER.search(names))
