"""Spreading photos over the cores."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from functools import cache
from importlib import import_module
from typing import TypeVar

from threadpoolctl import ThreadpoolController, threadpool_limits

T = TypeVar("T")
R = TypeVar("R")

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
_holders: list[None] = []  # one for each `one_blas_thread` that is under way
_holders_lock, _host_limits = threading.Lock(), ExitStack()


def one_thread_per_photo() -> None:
    """Stop BLAS and OpenCV from starting threads of their own, which would only compete with ours.

    This holds for the whole process, so it is for the command and the server to call, never for the library.
    """
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))  # for libraries that are yet to be loaded
    if "numpy" in sys.modules:
        import cv2

        threadpool_limits(1)
        cv2.setNumThreads(1)


@contextmanager
def one_blas_thread(*, with_scipy: bool = True) -> Iterator[None]:
    """While the host waits for us: BLAS's threads only slow our small products down. It then gets its limits back."""
    if with_scipy:
        import_module("scipy.linalg")  # it has a BLAS of its own, which can be limited only once it is loaded
    with _holders_lock:
        if not _holders:
            _host_limits.enter_context(_blas("scipy.linalg" in sys.modules).limit(limits=1))
        _holders.append(None)
    try:
        yield
    finally:
        with _holders_lock:
            _holders.pop()
            if not _holders:
                _host_limits.close()


@cache
def _blas(scipy_is_loaded: bool) -> ThreadpoolController:
    """Finding the libraries takes milliseconds."""
    import_module("numpy")
    return ThreadpoolController().select(user_api="blas")


def cores() -> int:
    """How many this process may use, within a container's quota too."""
    from joblib import cpu_count

    return cpu_count()


def in_order(work: Callable[[T], R], items: Iterable[T], jobs: int | None = None) -> Iterator[R]:
    """`map` on threads. It runs only a few items ahead of its reader, so a long batch needs no more memory."""
    jobs = jobs or cores()
    pool = ThreadPoolExecutor(jobs)
    waiting: deque[Future[R]] = deque()

    def first() -> R:
        with one_blas_thread(with_scipy=False):
            return waiting.popleft().result()

    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 3 * jobs:
                yield first()
        while waiting:
            yield first()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
