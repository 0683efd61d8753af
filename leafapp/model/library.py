"""Finding models by name: the shipped ones, and those in the user's folder."""

import os
import threading
from pathlib import Path

from cachetools import LRUCache, cached

from leafapp.errors import ModelError
from leafapp.model import file as model_file
from leafapp.model.model import Model
from leafapp.places import SHIPPED_MODELS, user_models

SHIPPED = ("tropical", "grapevine", "practice")


def shipped_file(name: str) -> Path:
    return SHIPPED_MODELS / f"{name}{model_file.SUFFIX}"


def available() -> dict[str, Path]:
    """Name to file. A user's model comes first, and takes the place of a shipped one of its name."""
    own = {path.stem: path for path in sorted(user_models().glob(f"[!.]*{model_file.SUFFIX}"))}
    return own | {name: shipped_file(name) for name in SHIPPED if name not in own}


def is_shipped(name: str) -> bool:
    return name in SHIPPED and available()[name] == shipped_file(name)


def default_name() -> str:
    return os.environ.get("LEAFAPP_DEFAULT_MODEL") or SHIPPED[0]


def load(model: str | os.PathLike[str], *, leaves: bool = True) -> Model:
    path = available().get(model, Path(model)) if isinstance(model, str) else Path(model)
    if not path.is_file():
        raise ModelError("error.model_unknown", name=model, known=", ".join(available()))
    state = path.stat()
    return _read(path.resolve(), (state.st_mtime_ns, state.st_size, state.st_ino), leaves)


@cached(LRUCache(8), condition=threading.Condition())
def _read(path: Path, state: tuple[int, ...], leaves: bool) -> Model:
    """`state` is part of the key, so a file that was replaced is read again."""
    return model_file.load(path, leaves=leaves)
