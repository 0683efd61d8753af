"""Mending a file whose pixels are whole and whose metadata or end is not, and telling it from one cut short."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator

_MARKER = re.compile(rb"\xff[^\x00\xff\xd0-\xd7]")  # but for restarts, which lie inside a scan
_RESTART = re.compile(rb"\xff[\xd0-\xd7]")
_SCAN, _PROGRESSIVE, _EXIF = 0xDA, 0xC2, 0xE1
_TABLES = (0xC4, 0xCC, 0xDB, 0xDD)  # all that may stand between two scans
_OF_THE_PICTURE = (b"JFIF\0", b"Adobe", b"ICC_PROFILE\0", b"http://ns.adobe.com/xap/1.0/\0")
_MOST_PARTS = 100_000
_ZEROS = 64  # a download that stopped leaves the rest of its file as zeros, which decode like data


def jpeg_endings(data: bytes) -> tuple[bytes, bytes]:
    """The file without its other metadata, and with two different runs of bytes after its last scan.

    A decoder reads into those only where the scan stops short. So if both give one picture, every row is there.
    Raises ValueError if whole scans are missing.
    """
    segments = list(_jpeg_segments(data))
    scans = [segment for segment in segments if segment[1] == _SCAN]
    frames = [segment for segment in segments if segment[1] == _PROGRESSIVE]
    if not scans or (frames and not _all_coefficients(frames[0], scans)):
        raise ValueError("scans are missing")
    while segments[-1][1] != _SCAN:
        segments.pop()
    body = b"\xff\xd8" + b"".join(part for part in segments if _is_needed(part)).rstrip(b"\xff")
    if body.endswith(bytes(16)) and data.endswith(b"\0"):
        body = body.rstrip(b"\0") + bytes(2)
    restart = bytes([0xFF, 0xD0 + len(_RESTART.findall(scans[-1])) % 8])
    first, second = (body + filler + restart + filler + b"\xff\xd9" for filler in (bytes(256), b"\x5a\xc3" * 128))
    return first, second


def jpeg_exif(data: bytes) -> bytes:
    found = (part[4:] for part in _jpeg_segments(data) if part[1] == _EXIF and part.startswith(b"Exif\0\0", 4))
    return next(found, b"")


def plainer_pngs(data: bytes) -> Iterator[bytes]:
    """Without text and broken chunks; then also without its colour profile and orientation."""
    chunks, place = list[bytes](), 8
    while place + 12 <= len(data) and len(chunks) < _MOST_PARTS:
        end = place + 12 + int.from_bytes(data[place : place + 4])
        chunks.append(data[place:end])
        place = end
    pixels = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
    last = len(data)
    for extras in ((b"iCCP", b"eXIf"), (b"eXIf",), ()):
        kept = (chunk for chunk in chunks if chunk[4:8] in pixels or (chunk[4:8] in extras and _is_sound(chunk)))
        plainer = data[:8] + b"".join(kept)
        if len(plainer) < last:
            last = len(plainer)
            yield plainer


def webp_with_other_tail(data: bytes) -> bytes | None:
    """If a lossy picture's data ends in a run of zeros, the same file with the later half of them changed.

    An encoder writes nothing that the decoder does not read. So if that changes no pixel, the zeros are padding.
    """
    place = 12
    for _ in range(_MOST_PARTS):
        end = place + 8 + int.from_bytes(data[place + 4 : place + 8], "little")
        if data.startswith(b"VP8 ", place) or end >= len(data):
            break
        place = end + end % 2
    half = (end - len(data[:end].rstrip(b"\0"))) // 2
    is_suspect = data.startswith(b"VP8 ", place) and end <= len(data) and half >= _ZEROS
    return data[: end - half] + b"\x5a" * half + data[end:] if is_suspect else None


def heif_with_other_tail(data: bytes) -> bytes | None:
    """If the media data of a HEIC or AVIF ends in a run of zeros, the same file with that run changed.

    Neither codec writes such a run, though metadata may be padded with one. So if a pixel changes, data is missing.
    """
    place = 0
    for _ in range(_MOST_PARTS):
        size = int.from_bytes(data[place : place + 4])
        size = int.from_bytes(data[place + 8 : place + 16]) if size == 1 else size
        end = min(len(data), place + size) if size else len(data)
        if data.startswith(b"mdat", place + 4) or end == len(data):
            break
        place = end
    run = end - len(data[:end].rstrip(b"\0")) - 8  # EXIF ends in a few zeros of its own
    is_suspect = data.startswith(b"mdat", place + 4) and run >= _ZEROS
    return data[: end - run] + b"\x5a" * run + data[end:] if is_suspect else None


def _is_sound(chunk: bytes) -> bool:
    return zlib.crc32(chunk[4:-4]) == int.from_bytes(chunk[-4:])


def _jpeg_segments(data: bytes) -> Iterator[bytes]:
    """Each with its marker, and a scan with its data. They stop at the end marker, or at what is not JPEG."""
    place, scanning = 2, False
    for _ in range(_MOST_PARTS):
        if not (marker := _MARKER.search(data, place)):
            return
        start, kind = marker.start(), marker[0][1]
        if kind == 0xD9 or (scanning and (kind not in (*_TABLES, _SCAN) or not _has_more_scans(data, start))):
            return
        place = start + 2 + max(2, int.from_bytes(data[start + 2 : start + 4]))
        if kind == _SCAN:
            scanning = True
            place = following.start() if (following := _MARKER.search(data, place)) else len(data)
        yield data[start:place]


def _has_more_scans(data: bytes, place: int) -> bool:
    """Whether tables lead from here to a scan's header. A vendor's trailer may begin like either, by chance."""
    for _ in range(20):
        head = data[place : place + 5]
        if len(head) < 5 or head[0] != 0xFF or head[1] not in (*_TABLES, _SCAN):
            return False
        if head[1] == _SCAN:
            return int.from_bytes(head[2:4]) == 6 + 2 * head[4]
        place += 2 + int.from_bytes(head[2:4])
    return False


def _is_needed(segment: bytes) -> bool:
    """Of the metadata, only what says how the picture is stored."""
    is_metadata = 0xE0 <= segment[1] <= 0xEF or segment[1] == 0xFE
    return not is_metadata or (len(segment) >= 16 and segment.startswith(_OF_THE_PICTURE, 4))


def _all_coefficients(frame: bytes, scans: list[bytes]) -> bool:
    """Whether the scans of a progressive JPEG take all 64 coefficients of every colour to their last bit."""
    finished: dict[int, set[int]] = defaultdict(set)
    for scan in scans:
        colours = scan[5 : 5 + 2 * scan[4] : 2]
        first, last, bits = scan[5 + 2 * scan[4] : 8 + 2 * scan[4]]
        for colour in colours if bits & 0x0F == 0 else ():
            finished[colour].update(range(first, last + 1))
    return all(len(finished[colour]) == 64 for colour in frame[10::3])
