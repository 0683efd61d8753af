"""Many photos at once: a row for each, as it arrives."""

from dataclasses import dataclass, field, replace

from markupsafe import Markup

from leafapp.browser import card
from leafapp.model.answer import Answer
from leafapp.pixels import encode
from leafapp.plots import pictures
from leafapp.service import hosting, plants, visitors
from leafapp.tables import csv_file
from leafapp.ui import choosing, page, picker, widgets
from leafapp.ui.screens.history import THUMBNAIL_SIDE
from leafapp.web import uploads
from leafapp.web.pictures import Picture

_ROW_BYTES = 6000


@dataclass(frozen=True)
class Row:
    model: str
    answer: Answer
    thumbnail: Picture | None
    _lines: dict[str, Markup] = field(default_factory=dict)

    def line(self, language: str) -> Markup:
        """Kept, because the whole table is drawn again as it fills."""
        if language not in self._lines:
            self._lines[language] = card.line(replace(self.answer, language=language))
        return self._lines[language]


@dataclass
class Batch:
    rows: list[Row] = field(default_factory=list)

    @property
    def size(self) -> int:
        return _ROW_BYTES * len(self.rows)


@uploads.receiver("many")
def _receive(upload: uploads.Upload) -> None:
    rows, key = upload.visitor.part(Batch).rows, upload.fields.get("model", "")
    upload.visitor.check_room(len(rows) + 1, _ROW_BYTES)
    chosen = hosting.at_once(choosing.model_of(upload.visitor, key))
    answer, scene = plants.read_and_answer(chosen, upload.file)
    thumbnail = None
    if scene and not answer.fault:
        leaf = scene.main(chosen.method.finder)
        outlined = pictures.outlined(scene.photo, leaf.mask if leaf else None, THUMBNAIL_SIDE)
        thumbnail = Picture(encode(outlined, "WEBP", 70))
    rows.append(Row(key, answer, thumbnail))


def show() -> None:
    page.heading("nav.many", "many.hint", limit=visitors.MOST_PHOTOS)
    if (choice := choosing.choose()) is None:
        return
    choosing.say_what_it_knows(choice)
    hosting.at_once(choice.model)
    fields = {"model": choice.key}
    picker.show("batch", picker.Button(label=page.say("many.choose"), to="many", fields=fields, multiple=True))
    page.show_problems()
    if not choice.model.method().is_ready:
        widgets.backbone_state("identify.using_classic")
    kept = page.visitor().part(Batch).rows
    if rows := list(kept):
        language = page.language()
        warns = any(row.answer.warning for row in rows)
        titles = {key: choosing.title(key) for key in {row.model for row in rows}}
        page.panel("batch", "rows", rows=rows, titles=titles, warns=warns)

        def table() -> bytes:
            return csv_file(
                [{"model": row.model, **replace(row.answer, language=language).row()} for row in list(kept)]
            )

        page.download(page.say("app.download_csv"), "leaves.csv", table, primary=True)
        page.panel("links", "clear", lambda _: kept.clear(), links=[("clear", page.say("many.clear"))])
    page.panel("links", "links", page.go_to, links=[("measure", page.say("many.measure"))])
