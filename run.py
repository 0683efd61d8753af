"""Set Leafapp up in .venv and run it, on any system. It needs only Python.

python run.py [--lan]       start the app
python run.py COMMAND ...   any command of `leafapp`, such as identify or train
python run.py test | lint   the quick tests, or the linters. Further arguments, such as `-m slow`, go to pytest
"""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST, NEWEST = (3, 11), (3, 14)  # for which every pin has a wheel
PIP = [PYTHON, "-m", "pip", "install", "--no-compile", "--only-binary=:all:"]


def call(*command: object) -> None:
    if status := subprocess.call([str(word) for word in command], cwd=ROOT):
        sys.exit(status)


def is_stale(stamp: Path, *sources: str) -> bool:
    return not stamp.exists() or any((ROOT / name).stat().st_mtime > stamp.stat().st_mtime for name in sources)


def install(stamp: str, *packages: str) -> None:
    if is_stale(VENV / stamp, "requirements.txt", "pyproject.toml"):
        if not (VENV / ".installed").exists():
            if not OLDEST <= sys.version_info[:2] <= NEWEST:
                sys.exit("Leafapp needs Python {}.{} to {}.{}.".format(*OLDEST, *NEWEST))
            call(sys.executable, "-m", "venv", VENV)
        call(*PIP, *packages)
        (VENV / stamp).touch()


def install_tools() -> None:
    """npm brings the JavaScript linter, and onnxruntime-web for the tests of the offline app."""
    install(".installed-dev", "-c", "requirements.txt", "-e", ".[dev]")
    stamp = ROOT / "node_modules/.package-lock.json"
    if not (npm := shutil.which("npm")):
        print("There is no npm, so the tests that need it will skip.", file=sys.stderr)
    elif is_stale(stamp, "package-lock.json"):
        call(npm, "ci", "--no-audit", "--no-fund")
        stamp.touch()


def main(words: list[str]) -> None:
    # pip compiles nothing, to be quick. So Python must keep what it compiles, or each start takes twice as long.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    install(".installed", "-r", "requirements.txt", "-e", ".")
    if words[:1] == ["test"]:
        install_tools()
        call(PYTHON, "-m", "pytest", "-m", "not slow", *words[1:])  # a later `-m` wins
    elif words == ["lint"]:
        install_tools()
        call(shutil.which("npm") or sys.exit("The linters need npm."), "exec", "--no", "biome", "ci")
        for tool in (["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"]):
            call(PYTHON, "-m", *tool)
    else:
        serves = not words or (words[0].startswith("-") and words[0] not in ("--help", "--version"))
        command = [str(PYTHON), "-m", "leafapp", *(["serve"] if serves else []), *words]
        if os.name == "posix":
            os.execv(PYTHON, command)
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the program
        sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main(sys.argv[1:])
