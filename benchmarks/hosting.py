"""A plain static host on loopback, which compresses nothing, and a phone that keeps its data across restarts."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from playwright.sync_api import BrowserType, Page

from benchmarks.browser import CHROMIUM, PHONE


@dataclass
class Host:
    port: int = 0
    sent: list[tuple[str, int]] = field(default_factory=list)  # each path, and the bytes of its body
    breaks: Callable[[str], bool] = lambda path: False  # whether to hang up half way through a path

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"


@contextmanager
def hosting(folder: Path, port: int = 0) -> Iterator[Host]:
    host = Host()

    class Handler(SimpleHTTPRequestHandler):
        def __init__(self, *arguments: Any) -> None:
            super().__init__(*arguments, directory=str(folder))

        def copyfile(self, source: Any, outputfile: Any) -> None:
            data = source.read()
            if host.breaks(self.path):
                outputfile.write(data[: len(data) // 2])
            else:
                host.sent.append((self.path, len(data)))
                outputfile.write(data)

        def log_message(self, format: str, *arguments: Any) -> None:
            """Say nothing."""

    with ThreadingHTTPServer(("127.0.0.1", port), Handler) as server:
        host.port = server.server_port
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield host
        finally:
            server.shutdown()


@contextmanager
def handset(chromium: BrowserType, profile: Path, *flags: str, **options: Any) -> Iterator[Page]:
    """A browser from its start to its end. What it stored is there for the next with the same profile."""
    settings: dict[str, Any] = (
        PHONE | {"locale": "en-GB", "args": ["--disable-background-networking", *flags]} | options
    )
    with chromium.launch_persistent_context(profile, executable_path=CHROMIUM, **settings) as context:
        context.set_default_timeout(180_000)
        yield context.pages[0]


def open_app(page: Page, url: str) -> None:
    page.goto(url)
    wait_until_ready(page)


def wait_until_ready(page: Page) -> None:
    stage = page.locator("[data-offline=ready], [data-offline=failed]").get_attribute("data-offline")
    if stage != "ready":
        raise RuntimeError(page.inner_text("[data-region=status]"))


def give(page: Page, files: dict[str, bytes] | list[Path], *, same_plant: bool = False) -> None:
    """Hand photos to the app's gallery button, and wait until it has answered them all."""
    field = "input[multiple][data-same-plant]" if same_plant else "input[multiple]:not([data-same-plant])"
    payload: Any = files
    if isinstance(files, dict):
        payload = [{"name": name, "mimeType": "image/jpeg", "buffer": data} for name, data in files.items()]
    page.set_input_files(field, payload)
    page.wait_for_selector("[data-region=doings] .busy", state="detached")
