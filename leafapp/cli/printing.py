"""Results for photos, as text, JSON lines or CSV on standard output."""

import json
from collections.abc import Callable, Iterable
from dataclasses import asdict
from typing import TypeVar

from leafapp.messages import say
from leafapp.model.identification import Answer, percent
from leafapp.model.model import Model
from leafapp.service.measuring import Measured
from leafapp.tables import csv_line

Result = TypeVar("Result", Answer, Measured)


def stream(results: Iterable[Result], form: str, as_text: Callable[[Result], str]) -> bool:
    """Print each result as it comes. Returns whether any file could not be read."""
    failed = False
    for index, result in enumerate(results):
        failed |= result.verdict == "error"
        if form == "csv":
            row = result.row()
            print(csv_line(row) * (index == 0) + csv_line(row.values()), end="", flush=True)
        elif form == "jsonl":
            print(json.dumps(result.to_dict() if isinstance(result, Answer) else result.row()), flush=True)
        else:
            print(as_text(result), flush=True)
    return failed


def answer(result: Answer, model: Model) -> str:
    names = ", ".join(result.files or [result.file])
    if result.error:
        return f"{result.file}: {result.error}"
    choices = [
        f"{each.label} {percent(each.probability)}" + f" [{say('answer.poisonous')}]" * model.info(each.label).poisonous
        for each in result.candidates
    ]
    if result.label:
        info = model.info(result.label)
        lines = [
            f"{names}: {choices[0]}",
            " · ".join(name for name in (info.name("en"), info.note) if name not in ("", info.label)),
        ]
        lines.append(f"{say('answer.runners_up')} {', '.join(choices[1:])}")
    else:
        lines = [
            f"{names}: {say(f'verdict.{result.verdict}')}" + f" ({', '.join(choices)})" * (result.verdict == "unsure")
        ]
        lines += [say(f"advice.{advice}") for advice in result.advice]
    lines += [say("answer.never_eat")] * model.manifest.medicinal
    return "\n  ".join(filter(None, lines))


def measured(result: Measured) -> str:
    if result.measurements is None:
        return f"{result.file}: {result.error or say('verdict.no_leaf')}"
    return f"{result.file}: " + ", ".join(f"{name} {value:.3g}" for name, value in asdict(result.measurements).items())
