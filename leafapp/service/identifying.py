"""`leafapp.identify` and `leafapp.load_model`."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from leafapp import limits
from leafapp.errors import PhotoError, PhotoSetError
from leafapp.methods import Method
from leafapp.model import library
from leafapp.model.analysis import Analysis
from leafapp.model.identification import Answer, failed, judge
from leafapp.model.model import Model
from leafapp.networks import store
from leafapp.progress import Progress, silent
from leafapp.service.batches import Entry, Place, each_photo, entries


def load_model(model: Model | Place | None = None) -> Model:
    """A model by name or from a file; without an argument, the default one."""
    return model if isinstance(model, Model) else library.load(model or library.default_name())


def identify(
    paths: Place | Iterable[Place],
    model: Model | Place | None = None,
    method: Method | None = None,
    *,
    same_plant: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Iterator[Answer]:
    """One answer per photo, in order, as each is ready; with `same_plant`, one answer for all.

    A file that cannot be read gives the verdict `error`. A wrong call raises `LeafappError` at once.
    """
    chosen, batch = load_model(model), entries(paths)
    way = method or chosen.best_method
    chosen.check_current()
    chosen.check_has(way)
    if way == "hybrid":
        store.BACKBONE.fetch()

    def answer(entry: Entry, photo: Analysis | PhotoError) -> Answer:
        name = entry.file.name
        return (
            failed(name, way, photo)
            if isinstance(photo, PhotoError)
            else judge(chosen, way, [Analysis(entry.file.read())], name)
        )

    if not same_plant:
        return each_photo(batch, answer, jobs, progress)
    photos = []
    for entry, photo in each_photo(batch, lambda entry, photo: (entry, photo), jobs, progress):
        photos.append((entry.file.name, photo if isinstance(photo, PhotoError) else Analysis(entry.file.read())))
        if len(photos) > limits.SAME_PLANT_PHOTOS:
            raise PhotoSetError("error.same_plant", limit=limits.SAME_PLANT_PHOTOS)
    if not photos:
        raise PhotoSetError("error.no_photos", path=paths)
    names = tuple(name for name, _ in photos)
    for name, photo in photos:
        if isinstance(photo, PhotoError):  # an answer from the rest would pass for one from all
            return iter([replace(failed(name, way, photo), files=names)])
    analyses = [photo for _, photo in photos if isinstance(photo, Analysis)]
    return iter([replace(judge(chosen, way, analyses, names[0]), files=names)])
