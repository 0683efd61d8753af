"""Curves as arrays of complex points, x + iy. A closed curve does not repeat its first point."""

import cv2
import numpy as np
from contourpy import contour_generator

from leafapp.arrays import Array, Mask


def trace(cover: Array) -> Array:
    """The outer edge of the largest piece where `cover` passes one half, a point per pixel, with positive area."""
    lines = contour_generator(z=np.pad(cover, 1)).lines(0.5)
    edge = max((np.asarray(line)[:-1] @ [1, 1j] - (1 + 1j) for line in lines), key=lambda line: abs(area(line)))
    return even(edge if area(edge) > 0 else edge[::-1])


def joined(cover: Array) -> Array:
    """With a line from each loose piece to the nearest point of what is already joined."""
    contours = cv2.findContours((cover > 0.5).astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0]
    held, *loose = (piece.reshape(-1, 2)[::3] @ [1, 1j] for piece in sorted(contours, key=len, reverse=True)[:40])
    cover = cover.copy() if loose else cover
    for piece in sorted(loose, key=lambda piece: np.abs(held - piece.mean()).min()):
        one, other = np.unravel_index(np.abs(held[:, None] - piece).argmin(), (len(held), len(piece)))
        cv2.polylines(cover, [xy(np.array([held[one], piece[other]])).astype(np.int32)], False, 1.0, 2)
        held = np.concatenate([held, piece])
    return cover


def area(points: Array) -> float:
    """Signed, by the shoelace formula."""
    return float((points.conj() * np.concatenate([points[1:], points[:1]])).imag.sum() / 2)


def travelled(points: Array) -> Array:
    """The distance along an open curve to each of its points."""
    return np.concatenate([[0], np.cumsum(np.abs(np.diff(points)) + 1e-9)])


def spaced(points: Array, count: int) -> Array:
    """`count` evenly spaced points along an open curve, with both of its ends."""
    distance = travelled(points)
    return np.interp(np.linspace(0, distance[-1], count), distance, points)


def closed(points: Array) -> Array:
    return np.append(points, points[0])


def even(points: Array) -> Array:
    """A closed curve with its points one unit apart."""
    ring = closed(points)
    return spaced(ring, max(16, round(travelled(ring)[-1])) + 1)[:-1]


def smooth(points: Array, sigma: float) -> Array:
    """A Gaussian filter around a closed curve, cut off at four sigma."""
    reach = int(4 * sigma + 0.5)
    bell = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2)
    ring = points.take(np.arange(-reach, len(points) + reach), mode="wrap")
    return np.convolve(ring, bell / bell.sum(), "valid")


def turning(points: Array, reach: int) -> Array:
    """The angle in radians by which a closed curve turns between `reach` points back and ahead. Convex is positive."""
    ring = points.take(np.arange(-reach, len(points) + reach), mode="wrap")
    return np.angle((ring[2 * reach :] - points) * (points - ring[: len(points)]).conj())


def xy(points: Array) -> Array:
    return points.astype(np.complex64)[..., None].view(np.float32)


def filled(points: Array, shape: tuple[int, ...]) -> Mask:
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [np.round(xy(points) * 8).astype(np.int32)], 1, shift=3) > 0


def sample(plane: Array, points: Array) -> Array:
    """A picture's values at a two-dimensional array of points; zero outside it."""
    return cv2.remap(plane, xy(points), None, cv2.INTER_LINEAR)


def hull(points: Array) -> Array:
    """The indices, rising, of the points on the convex hull."""
    return np.sort(cv2.convexHull(xy(points), returnPoints=False).ravel())


def corners(mask: Mask) -> Array:
    """Of the convex hull of all its pieces."""
    edges = cv2.findContours(mask.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.convexHull(np.vstack(edges)).reshape(-1, 2) @ [1, 1j]


def hull_area(mask: Mask) -> float:
    return abs(area(corners(mask)))


def bays(points: Array) -> Array:
    """How far each point of a closed curve lies behind the edge of the convex hull that spans it."""
    outer = hull(points)
    after = np.searchsorted(outer, np.arange(len(points)), side="right")
    start, stop = points[outer[after - 1]], points[outer[after % len(outer)]]
    return np.abs(((points - start) * (stop - start).conj()).imag) / (np.abs(stop - start) + 1e-9)


def moments(points: Array) -> tuple[complex, complex, float]:
    """The centroid of the enclosed shape, the direction of its long axis, and the ratio of its axes."""
    found = cv2.moments(xy(points))
    size = found["m00"] + 1e-9
    spread, stretch = found["mu20"] + found["mu02"], complex(found["mu20"] - found["mu02"], 2 * found["mu11"])
    ratio = np.sqrt((spread + abs(stretch) + 1e-6) / (max(0.0, spread - abs(stretch)) + 1e-6))
    return complex(found["m10"], found["m01"]) / size, complex(np.exp(0.5j * np.angle(stretch))), float(ratio)


def peaks(
    values: Array, start: int = 0, *, height: float = -np.inf, distance: int = 1, prominence: float = 0
) -> tuple[Array, Array]:
    """The places of the peaks along a closed curve that is cut open at `start`, and how far each stands out.

    As SciPy's `find_peaks`, whose import takes longer than measuring a sheet.
    """
    values = np.roll(values, -start)
    steps = np.flatnonzero(np.diff(values))
    rising = np.diff(values)[steps] > 0
    tops = np.flatnonzero(rising[:-1] & ~rising[1:])
    places = (steps[tops] + 1 + steps[tops + 1]) // 2
    places = places[values[places] >= max(height, values.min() + prominence)]
    for place in places[np.argsort(values[places])[::-1]] if distance > 1 else ():
        if place in places:  # of those close together, only the highest stays
            places = places[(places == place) | (np.abs(places - place) >= distance)]

    def drop(slope: Array) -> float:
        return float(slope[0] - slope[: np.argmax(slope > slope[0]) or None].min())

    drops = np.array([min(drop(values[place:]), drop(values[place::-1])) for place in places])
    return (places[drops >= prominence] + start) % len(values), drops[drops >= prominence]
