"""One photo and the leaves in it. It knows of no model."""

from collections.abc import Callable
from typing import Any, TypeVar

from leafapp.digests import digest
from leafapp.photos.reading import read_photo
from leafapp.segmentation.leaf import Leaf

T = TypeVar("T")
Finder = Callable[["Scene"], tuple[Leaf, ...]]  # the main leaf first, then others that could as well be the subject


class Scene:
    """Raises PhotoError for bytes that are no photo."""

    def __init__(self, data: bytes) -> None:
        self.photo = read_photo(data)
        self.digest = digest(data)
        self._stages: dict[Callable[[Scene], Any], Any] = {}

    def once(self, stage: Callable[["Scene"], T]) -> T:
        """The result of a stage, such as a finder. It runs when first asked for, and is then kept."""
        return self._stages[stage] if stage in self._stages else self._stages.setdefault(stage, stage(self))

    def main(self, finder: Finder) -> Leaf | None:
        return next(iter(self.once(finder)), None)
