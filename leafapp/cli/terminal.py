"""Progress and failures on standard error."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager

import typer
from rich import progress as bars
from rich.console import Console

from leafapp.errors import LeafappError, NetworkError
from leafapp.messages import say
from leafapp.progress import Progress


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)  # looked up each time: a progress bar redirects it


@contextmanager
def reporting(streaming: bool = False) -> Iterator[Progress]:
    """Show progress, and turn a failure into a message. Results that stream to the terminal are their own progress."""
    console, handler = Console(stderr=True), _Warnings()
    logging.getLogger("leafapp").addHandler(handler)
    display = bars.Progress(
        bars.TextColumn("{task.description}"),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeElapsedColumn(),
        console=console,
        redirect_stdout=False,
        disable=not console.is_terminal or (streaming and sys.stdout.isatty()),
    )
    tasks: dict[str, bars.TaskID] = {}

    def progress(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            tasks[stage] = display.add_task(say(f"stage.{stage}"))
        display.update(tasks[stage], completed=done, total=total)
        if not console.is_terminal and not streaming and done % max(1, total // 4) == 0:  # a log gets a few lines
            print(f"{say(f'stage.{stage}')} {done}/{total}", file=sys.stderr, flush=True)

    try:
        with display:
            yield progress
    except LeafappError as error:
        advice = f" {say('error.backbone_advice')}" if isinstance(error, NetworkError) else ""
        print(f"leafapp: {error}{advice}", file=sys.stderr)
        raise typer.Exit(error.exit_status) from None
    except BrokenPipeError:  # the reader, such as `head`, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(0) from None
    finally:
        logging.getLogger("leafapp").removeHandler(handler)
