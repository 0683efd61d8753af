"""Operations on masks of a whole picture."""

from collections.abc import Iterable

import cv2
import numpy as np

from leafapp.arrays import Array, Mask, Rgb

Window = tuple[slice, slice]
CUT_OFF = 0.02  # a leaf that covers more of the frame's edge runs out of it
BAR_WHITE, BAR_BLACK = 246, 5
BAR_SHARE = 0.98  # of a bar's row is white or black
SMALLEST_FRAME = 32  # pixels; a narrower picture shows no leaf
_FEW_PIECES = 12


def disc(radius: int) -> Array:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))


def grow(mask: Mask, radius: int) -> Mask:
    """Dilate by a disc, or erode when the radius is negative."""
    operation = cv2.dilate if radius > 0 else cv2.erode
    return operation(mask.astype(np.uint8), disc(abs(radius))) > 0


def depth(mask: Mask) -> Array:
    """Each pixel's distance to the nearest pixel outside the mask."""
    return cv2.distanceTransform(mask.astype(np.uint8), cv2.DIST_L2, 5)


def iou(first: Mask, second: Mask) -> float:
    return int(np.count_nonzero(first & second)) / max(1, int(np.count_nonzero(first | second)))


def thinned(picture: Array, mask: Mask, step: int) -> Array:
    """`picture[mask][::step]`, without first gathering the pixels that it skips."""
    return picture.reshape(mask.size, -1)[np.flatnonzero(mask)[::step]]


def union(shape: tuple[int, ...], parts: Iterable[tuple[Window, Mask]]) -> Mask:
    """Masks of windows as one mask of the whole picture."""
    whole = np.zeros(shape[:2], bool)
    for window, mask in parts:
        whole[window] |= mask
    return whole


def scaled(mask: Mask, width: int, height: int) -> Mask:
    return cv2.resize(mask.astype(np.uint8) * np.uint8(255), (width, height)) > 127


def around(mask: Mask, margin: float = 0.0) -> Window:
    """The mask's bounding box, widened on every side by a share of its long side."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    pad = round(margin * max(width, height))
    return slice(max(0, y - pad), y + height + pad), slice(max(0, x - pad), x + width + pad)


def pieces(mask: Mask) -> tuple[Array, Array]:
    """Labels of the connected pieces, and each label's area. Label 0 is the outside and has area 0."""
    count, labels = cv2.connectedComponents(mask.astype(np.uint8))  # far quicker without OpenCV's statistics
    if count <= _FEW_PIECES:
        return labels, np.array([0, *(np.count_nonzero(labels == label) for label in range(1, count))])
    return labels, np.bincount(labels[labels > 0], minlength=count)


def largest(mask: Mask) -> Mask:
    labels, areas = pieces(mask)
    return (labels == areas.argmax()) & mask


def outline(mask: Mask) -> Array:
    """Every pixel on the outer edge of the largest piece, in order, as (n, 2) x and y."""
    contours, _ = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    return max(contours, key=cv2.contourArea).reshape(-1, 2)


def fill_holes(mask: Mask, keep: Mask) -> Mask:
    """Fill each hole (a spot, a glint) unless most of it lies in `keep`, where the background shows through."""
    labels, areas = pieces(np.pad(~mask, 1, constant_values=True))
    if len(areas) == 2:  # the outside alone
        return mask.copy()
    outside = labels[0, 0]
    labels = labels[1:-1, 1:-1]
    filled = np.bincount(labels[keep], minlength=len(areas)) < 0.5 * areas
    filled[outside] = False
    return mask | filled[labels]


def opened(mask: Mask, share: float) -> tuple[Mask, float]:
    """Without its parts that are thinner than a share of its broadest, such as a stalk; and that radius."""
    inside = depth(mask)
    thin = share * float(inside.max())
    return depth(inside <= thin) <= thin, thin


def border_share(mask: Mask) -> float:
    """How much of the frame's edge the mask covers."""
    return float(np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean())


def is_cut_off(mask: Mask) -> bool:
    return border_share(mask) > CUT_OFF


def hole_share(mask: Mask) -> float:
    """The area of the enclosed holes, as a share of the mask with them filled."""
    inner = mask[around(mask)].astype(np.uint8)
    contours, _ = cv2.findContours(inner, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    filled = int(np.count_nonzero(cv2.drawContours(inner.copy(), contours, -1, 1, cv2.FILLED)))
    return (filled - int(np.count_nonzero(inner))) / max(1, filled)


def origin(window: Window) -> complex:
    """Its top left pixel, x + iy."""
    return complex(window[1].start, window[0].start)


def inside_bars(photo: Rgb) -> Window:
    """The picture within the white or black bars that pad it, or all of it."""

    def span(blank: Mask) -> slice:
        share = blank.mean(axis=1)
        content = np.flatnonzero(share < BAR_SHARE)
        if len(content) < len(share) // 4:
            return slice(0, len(share))
        # A bar ends in a straight edge. White paper does not: past its blank rows it is still mostly white.
        first, last = int(content[0]), int(content[-1])
        start = first + 3 if first and share[min(first + 3, last)] < 0.1 else 0
        stop = last - 2 if last < len(share) - 1 and share[max(last - 3, first)] < 0.1 else len(share)
        return slice(start, stop) if stop - start > 16 else slice(0, len(share))

    rims = photo[:1], photo[-1:], photo[:, :1], photo[:, -1:]
    if all(_blank(rim).mean() < BAR_SHARE for rim in rims):
        return slice(0, photo.shape[0]), slice(0, photo.shape[1])
    blank = _blank(photo)
    return span(blank), span(blank.T)


def _blank(picture: Rgb) -> Mask:
    return (cv2.inRange(picture, (BAR_WHITE,) * 3, (255,) * 3) | cv2.inRange(picture, (0,) * 3, (BAR_BLACK,) * 3)) > 0
