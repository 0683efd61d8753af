"""The methods. Each is one module here that defines `METHOD`, and one name in `NAMES`."""

from importlib import import_module
from typing import TYPE_CHECKING

from leafapp.settings import check_choice

if TYPE_CHECKING:
    from leafapp.methods.method import Method

NAMES = (  # the best first
    "hybrid",
    "pocket",
    "classic",
    "dewi2019",
    "hidayat2018",
)


def get(name: str) -> "Method":
    """Imported on first use, so that `leafapp --help` loads no heavy library."""
    check_choice("method", name, NAMES)
    return import_module(f"{__name__}.{name}").METHOD


def every(downloads: bool = True) -> tuple["Method", ...]:
    """All of them, or only those that need no download."""
    return tuple(method for method in map(get, NAMES) if downloads or not method.needs)
