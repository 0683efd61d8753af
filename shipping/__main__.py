"""`python -m shipping models|finder DATA`."""

import csv
from dataclasses import replace
from pathlib import Path

import typer

from leafapp.cli import summaries
from leafapp.cli.terminal import reporting
from leafapp.model import file as model_file
from leafapp.model import library
from leafapp.model.manifest import ClassInfo
from leafapp.places import SHIPPED_MODELS
from leafapp.saving import save
from leafapp.settings import PaperSettings
from leafapp.training.building import fit_model
from shipping import studies

app = typer.Typer(add_completion=False, no_args_is_help=True)


def species() -> dict[str, ClassInfo]:
    """Common names and poison marks. They are model-written."""
    with Path(__file__).with_name("species.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    classes = {}
    for row in rows:
        label, latin, poisonous = row.pop("label"), row.pop("latin"), bool(row.pop("poisonous"))
        classes[label] = ClassInfo(label=label, latin=latin or label, poisonous=poisonous, names=row)
    return classes


@app.command()
def models(data: Path, only: list[str] | None = None) -> None:
    """Rebuild the shipped models from all their photos."""
    known = species()
    for name in only or reversed(library.SHIPPED):
        with reporting() as progress:
            study = studies.study(data, "tropical+more" if name == "tropical" else name, progress)
            classes = [known[label] for label in study.labels]
            model = fit_model(
                study,
                classes,
                PaperSettings(),
                drawn=name == "practice",
                medicinal=name == "tropical",
                progress=progress,
            )
            save(library.shipped_file(name), model_file.dumps(replace(model, specimens=())), overwrite=True)
        print(f"{name}: {summaries.trained(model)}", flush=True)


@app.command()
def finder(data: Path) -> None:
    """Train the leaf finder. Rebuild the models after it."""
    from shipping import finder as training

    save(SHIPPED_MODELS / "finder.onnx", training.fit(training.examples(data)), overwrite=True)


app()
