"""The command `measure`."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Option

import leafapp
from leafapp.cli.options import Form, Jobs, Overwrite, Paths
from leafapp.cli.terminal import reporting


def measure(
    paths: Paths,
    masks: Annotated[Path | None, Option(help="Write each leaf's mask to this folder.")] = None,
    method: Annotated[Literal["hybrid", "classic"], Option(help="Whose leaf finder to use.")] = "hybrid",
    form: Form = "text",
    overwrite: Overwrite = False,
    jobs: Jobs = None,
) -> None:
    """Measure the shape of the leaf in each photo."""
    from leafapp.cli import printing

    with reporting(streaming=True) as progress:
        results = leafapp.measure(paths, masks=masks, method=method, overwrite=overwrite, jobs=jobs, progress=progress)
        raise typer.Exit(printing.stream(results, form, printing.measured))
