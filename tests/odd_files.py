"""One drawn leaf, saved in each of the ways that people's files come."""

import io
import struct
from functools import cache

import cv2
import numpy as np
from PIL import Image, ImageCms

from leafapp.photos import drawing
from tests.helpers import saved

KIND = "Drawn toothed"
LEAF = drawing.draw(KIND, 2001)
UPRIGHT = LEAF.photo[:, 60:-60].copy()
_STORED_AS = {2: 0, 3: 3, 4: 1, 5: 5, 6: 2, 7: 6, 8: 4}  # EXIF orientation to the Pillow transpose that it undoes
_P3_TO_XYZ = np.array([[0.5151, 0.2920, 0.1571], [0.2412, 0.6922, 0.0666], [-0.0011, 0.0419, 0.7841]])


def turned(picture, orientation, kind="JPEG"):
    exif = Image.Exif()
    exif[0x0112] = orientation
    exif.get_ifd(0x8825).update({1: "S", 2: (7.0, 57.0, 0.0)} if kind == "JPEG" else {})
    return saved(Image.fromarray(picture).transpose(_STORED_AS[orientation]), kind, exif=exif, **_quality(kind))


def _quality(kind):
    return {} if kind in ("PNG", "TIFF") else {"quality": 95}


def _display_p3():
    """The sRGB profile with P3's primaries in place of its own: the two share a tone curve."""
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB"))
    profile = bytearray(srgb.tobytes())
    for tag, column in zip((b"rXYZ", b"gXYZ", b"bXYZ"), _P3_TO_XYZ.T, strict=True):
        (offset,) = struct.unpack_from(">I", profile, profile.index(tag) + 4)
        struct.pack_into(">3i", profile, offset + 8, *np.round(column * 65536).astype(int))
    return srgb, bytes(profile)


def in_display_p3(picture):
    srgb, p3 = _display_p3()
    return saved(ImageCms.profileToProfile(Image.fromarray(picture), srgb, io.BytesIO(p3)), icc_profile=p3)


@cache
def colour_files():
    image, deep = Image.fromarray(UPRIGHT), UPRIGHT[..., ::-1].astype(np.uint16) * 257
    return {
        **{f"orientation{number}.jpg": turned(UPRIGHT, number) for number in _STORED_AS},
        **{f"turned.{kind.lower()}": turned(UPRIGHT, 6, kind) for kind in ("PNG", "WEBP", "TIFF")},
        "leaf.heic": saved(image, "HEIF", quality=90),
        "heic_named.jpg": saved(image, "HEIF", quality=90),
        "dual_camera.jpg": saved(image, "MPO", quality=95, save_all=True, append_images=[Image.new("RGB", (64, 64))]),
        "motion_photo.jpg": saved(image, "JPEG", quality=95) + b"\0\0\0\x18ftypmp42" + bytes(range(256)) * 200,
        "progressive.jpg": saved(image, "JPEG", quality=95, progressive=True),
        "p3.png": in_display_p3(UPRIGHT),
        "cmyk.jpg": saved(image.convert("CMYK"), "JPEG", quality=95),
        "deep.png": cv2.imencode(".png", deep)[1].tobytes(),
        "deep.tiff": cv2.imencode(".tiff", deep)[1].tobytes(),
        "palette.png": saved(image.quantize(256)),
        "CAPITALS.JPG": saved(image, "JPEG", quality=95),
    }


@cache
def grey_files():
    grey = np.array(Image.fromarray(UPRIGHT).convert("L"))
    deep = Image.fromarray(grey.astype(np.uint16) * 257)
    return {"grey.png": saved(grey), "grey16.png": saved(deep), "grey16.tiff": saved(deep, "TIFF")}


def transparent():
    """Under the clear pixels lies noise, which must not be seen."""
    noise = np.random.default_rng(0).integers(0, 255, LEAF.photo.shape, np.uint8)
    return saved(np.dstack([np.where(LEAF.mask[..., None], LEAF.photo, noise), LEAF.mask.astype(np.uint8) * 255]))


@cache
def huge():
    return saved(Image.fromarray(LEAF.photo[80:-80]).resize((16320, 12240), Image.Resampling.NEAREST), "JPEG")


def broken_files():
    return {
        "empty.jpg": (b"", "empty"),
        "notes.jpg": (b"these are my notes", "not a JPEG"),
        "cut.jpg": (colour_files()["CAPITALS.JPG"][:9000], "cut short"),
        "cut.png": (saved(UPRIGHT)[:40_000], "cut short"),
    }
