"""onnxruntime-web, which runs the graph in a browser. It is too large to commit."""

import os
from pathlib import Path

import pooch

from leafapp.digests import digest
from leafapp.errors import NetworkError
from leafapp.places import cache_folder

VERSION = "1.31.1"  # as in package.json
CDN = f"https://cdn.jsdelivr.net/npm/onnxruntime-web@{VERSION}/dist/"
# The plain WebAssembly build: the one for WebGPU exhausts Safari's memory.
SCRIPT = "ort.wasm.bundle.min.mjs"
BINARY = "ort-wasm-simd-threaded.wasm"
_SHA256 = {
    SCRIPT: "51bd7168175767324ab0acfcfc4ca94a096a3826e3ebac9ccc4f195eb865f8dd",
    BINARY: "4b884c203b0fa48d057be3332c65513ff85aa3c5bddd6946acc0fab7ecda001d",
}
_PATIENCE_SECONDS = 5


def read(name: str) -> bytes:
    """From the folder that LEAFAPP_WEB_RUNTIME names, or else downloaded once. Either must match its digest."""
    if folder := os.environ.get("LEAFAPP_WEB_RUNTIME"):
        path = Path(folder) / name
        if path.is_file() and digest(data := path.read_bytes()) == _SHA256[name]:
            return data
        raise NetworkError("error.web_runtime_folder", path=path, version=VERSION)
    try:
        kept = cache_folder() / f"onnxruntime-web-{VERSION}"
        downloader = pooch.HTTPDownloader(timeout=_PATIENCE_SECONDS)
        return Path(pooch.retrieve(CDN + name, _SHA256[name], name, kept, downloader=downloader)).read_bytes()
    except (OSError, ValueError) as error:
        raise NetworkError("error.web_runtime", url=CDN + name, version=VERSION) from error
