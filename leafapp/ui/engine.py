"""What all visitors share: the backbone's first start, the workers, and the cache of analysed photos."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from cachetools import TTLCache, cached
from joblib import cpu_count

from leafapp import limits
from leafapp.errors import LeafappError
from leafapp.methods import Method
from leafapp.model import library
from leafapp.model.analysis import Analysis, digest
from leafapp.model.identification import judge
from leafapp.model.model import Model
from leafapp.model.specimen import unpack
from leafapp.networks import store
from leafapp.photos import drawing
from leafapp.pixels import encode
from leafapp.plots.pictures import as_uri

T = TypeVar("T")
KEPT_SECONDS = 2 * 60 * 60

_workers = ThreadPoolExecutor(cpu_count(), "photo")
_lock = threading.RLock()
_photos: TTLCache[str, bytes] = TTLCache(60 * limits.MB, KEPT_SECONDS, getsizeof=len)
_analyses: TTLCache[str, Analysis] = TTLCache(24, KEPT_SECONDS)  # about 5 MB each
_thumbnails: TTLCache[Any, str] = TTLCache(700, KEPT_SECONDS)


class Download:
    """How far the backbone's download has come, for the page to read."""

    share = 0.0

    @classmethod
    def report(cls, stage: str, done: int, total: int) -> None:
        cls.share = done / total


_backbone: Future[None] = Future()


def run(work: Callable[[], T]) -> T:
    """Run on one of a few workers, so that many visitors at once queue and need no more memory than a few."""
    return _workers.submit(work).result()


def warm_up() -> None:
    """Fetch the backbone if need be and answer one drawing, in the background. Call it again to retry."""
    global _backbone
    _backbone = outcome = Future[None]()

    def prepare() -> None:
        try:
            store.BACKBONE.fetch(Download.report)
            outcome.set_result(None)
        except LeafappError as error:
            outcome.set_exception(error)
        try:
            model = library.load(library.default_name())
            judge(model, method_for(model, None), [Analysis(encode(drawing.draw("Drawn heart", 0).photo))], "")
        except LeafappError:
            pass  # the page tells the visitor when it opens that model

    threading.Thread(target=prepare, daemon=True).start()


def backbone_ready() -> bool:
    return store.BACKBONE.is_ready()


def backbone_failure() -> LeafappError | None:
    error = _backbone.exception() if _backbone.done() else None
    return error if isinstance(error, LeafappError) else None


def method_for(model: Model, wanted: Method | None) -> Method:
    """The wanted method if it can run, else the best that can. The page says when that is not `hybrid`."""
    method = wanted if wanted and wanted in model.classifiers else model.best_method
    return "classic" if method == "hybrid" and not backbone_ready() else method


def keep(data: bytes) -> str:
    """Hold a photo in memory for a while, and return its digest. Raises PhotoError."""
    if len(data) > limits.MB:  # the browser could not shrink it
        data = encode(run(lambda: Analysis(data)).photo, "PNG")
    key = digest(data)
    run(lambda: _analyse(key, data))
    with _lock:
        _photos[key] = data
    return key


def analysis(key: str) -> Analysis | None:
    """A kept photo, with whatever stages have run on it, or None once it has been let go."""
    with _lock:
        data = _photos.get(key)
    return _analyse(key, data) if data else None


@cached(_thumbnails, lock=_lock)
def thumbnail(cutout: bytes, side: int = 96) -> str:
    return as_uri(unpack(cutout).picture, side)


def expire() -> None:
    with _lock:
        _photos.expire()
        _analyses.expire()
        _thumbnails.expire()


@cached(_analyses, key=lambda key, data: key, lock=_lock)
def _analyse(key: str, data: bytes) -> Analysis:
    return Analysis(data)
