"""The command `identify`."""

from typing import Annotated

import typer
from typer import Option

import leafapp
from leafapp.cli.options import Form, Jobs, ModelName, Paths
from leafapp.cli.terminal import reporting
from leafapp.methods import Method


def identify(
    paths: Paths,
    model: ModelName = None,
    method: Annotated[Method | None, Option(show_default="the model's best")] = None,
    same_plant: Annotated[bool, Option("--same-plant", help="Give one answer for up to five photos.")] = False,
    form: Form = "text",
    jobs: Jobs = None,
) -> None:
    """Name the leaf in each photo, or say why not."""
    from leafapp.cli import printing

    with reporting(streaming=True) as progress:
        chosen = leafapp.load_model(model)
        answers = leafapp.identify(paths, chosen, method, same_plant=same_plant, jobs=jobs, progress=progress)
        raise typer.Exit(printing.stream(answers, form, lambda answer: printing.answer(answer, chosen)))
