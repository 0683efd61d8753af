"""A file's bytes to an upright sRGB array at the working size."""

import io
import struct
import threading
from contextlib import nullcontext

import cv2
import numpy as np
import pillow_heif
from PIL import ExifTags, Image, ImageCms, ImageOps, UnidentifiedImageError

from leafapp import limits
from leafapp.arrays import Rgb
from leafapp.errors import PhotoError
from leafapp.pixels import shrink

WORKING_SIDE = 960  # just under a quarter of a 12-megapixel photo, a size that JPEG decodes to directly
SUFFIXES = (".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".webp", ".heic", ".heif", ".hif", ".tif", ".tiff")
_FORMATS = ("JPEG", "PNG", "WEBP", "HEIF", "TIFF")
_SRGB = ImageCms.createProfile("sRGB")
_LARGE_PIXELS = 8 * limits.MB
_large_decode = threading.Lock()  # large pictures are unpacked one at a time, which bounds memory

pillow_heif.register_heif_opener(depth_images=False, aux_images=False)
# Pillow raises at twice this number. Its default would refuse a 200-megapixel phone.
Image.MAX_IMAGE_PIXELS = limits.PHOTO_PIXELS


def check_size(size: int) -> None:
    if size > limits.PHOTO_BYTES:
        raise PhotoError("error.photo_bytes", limit=limits.PHOTO_BYTES // limits.MB)


def read_photo(data: bytes) -> Rgb:
    """Decode JPEG, PNG, WebP, HEIC or TIFF by content. The long side is at most `WORKING_SIDE`."""
    check_size(len(data))
    if not data:
        raise PhotoError("error.photo_empty")
    try:
        with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
            _check_pixels(image)
            scale = min(1.0, WORKING_SIDE / max(image.size))
            pixels = image.width * image.height
            image.draft(None, (max(1, int(image.width * scale)), max(1, int(image.height * scale))))
            with _large_decode if _needs_much_memory(image, pixels) else nullcontext():
                return _working_copy(image)
    except UnidentifiedImageError as error:
        raise PhotoError("error.photo_format") from error
    except Image.DecompressionBombError as error:
        raise PhotoError("error.photo_pixels", limit=limits.PHOTO_PIXELS // limits.MB) from error
    except (OSError, ValueError, SyntaxError, RuntimeError, EOFError, TypeError, struct.error) as error:
        raise PhotoError("error.photo_damaged") from error


def upright_size(data: bytes) -> tuple[int, int]:
    """The full width and height of a photo that `read_photo` accepts."""
    with Image.open(io.BytesIO(data), formats=_FORMATS) as image:
        # Pillow turns a TIFF, and libheif a HEIC, on opening.
        sideways = image.format != "TIFF" and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        return (image.height, image.width) if sideways else image.size


def _needs_much_memory(image: Image.Image, full_pixels: int) -> bool:
    """A progressive JPEG holds all its coefficients, whatever size it is decoded to."""
    return (full_pixels if image.info.get("progressive") else image.width * image.height) > _LARGE_PIXELS


def _check_pixels(image: Image.Image) -> None:
    limit = limits.PHOTO_PIXELS if image.format in ("JPEG", "MPO", "HEIF") else limits.FULL_DECODE_PIXELS
    if image.width * image.height > limit:
        raise PhotoError("error.photo_pixels", limit=limit // limits.MB)


def _working_copy(image: Image.Image) -> Rgb:
    ImageOps.exif_transpose(image, in_place=True)
    profile = image.info.get("icc_profile")
    image = _eight_bit(image)
    if (factor := max(image.size) // WORKING_SIDE) > 1:
        image = image.reduce(factor)
    alpha = image.getchannel("A") if image.mode == "RGBA" else None
    image = _to_srgb(image.convert("RGB") if alpha else image, profile)
    if alpha:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    return shrink(np.array(image), WORKING_SIDE)


def _eight_bit(image: Image.Image) -> Image.Image:
    """The picture in mode L, RGB, RGBA or CMYK. Pillow's own conversion clips deep greys to white."""
    if image.mode.startswith("I") or image.mode == "F":
        values = np.asarray(image)
        full_scale = 1.0 if image.mode == "F" else 65535.0
        return Image.fromarray(cv2.convertScaleAbs(values.astype(np.float32), alpha=255 / full_scale))
    mode = "RGBA" if image.has_transparency_data else image.mode if image.mode in ("L", "CMYK") else "RGB"
    return image if image.mode == mode else image.convert(mode)


def _to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if profile:
        try:
            return ImageCms.profileToProfile(image, io.BytesIO(profile), _SRGB, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass  # editors leave profiles that no longer fit the pixels; browsers show those as sRGB, and so do we
    return image.convert("RGB")
