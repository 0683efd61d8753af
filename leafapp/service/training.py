"""Training: the one way from labelled photos to a model, behind Python, the command line and the Train page."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from leafapp import methods
from leafapp.errors import PhotoError, PhotoSetError
from leafapp.model import file as model_file
from leafapp.model import second_opinion
from leafapp.model.model import Model
from leafapp.model.specimen import Specimen
from leafapp.networks import store
from leafapp.parallel import in_order
from leafapp.photos.sets import LabelledSet, PhotoFile, open_set
from leafapp.progress import Progress, counted, silent
from leafapp.saving import check_free, save
from leafapp.segmentation.scene import Scene
from leafapp.service import networks
from leafapp.service.arguments import as_path, check_kind, check_work
from leafapp.service.batches import Place, guarded
from leafapp.service.identifying import load_model
from leafapp.settings import PaperSettings, check_number
from leafapp.training import intake
from leafapp.training.building import build_model
from leafapp.training.dataset import TrainingSet, check_trainable
from leafapp.training.describing import copies_for
from leafapp.training.intake import LeftOut, Plan
from leafapp.training.study import Study


@dataclass(frozen=True)
class Trained:
    model: Model
    left_out: tuple[LeftOut, ...]


def wants_words(data: TrainingSet) -> bool:
    return second_opinion.is_useful(list(data.classes.values()))


def plan_for(data: TrainingSet, arriving: int, *, hybrid: bool = True, words: bool = True) -> Plan:
    """How to read photos that are to join a set. The words are used only if their network is here already."""
    return Plan(
        settings=data.settings,
        hybrid=hybrid,
        words=hybrid and words and wants_words(data) and store.WORDS.is_ready(),
        copies=copies_for(sum(bool(leaf.cutout) for leaf in data.specimens) + arriving),
    )


def read_photo(file: PhotoFile, plan: Plan) -> Specimen | LeftOut:
    """All the slow work on one training photo. Whatever goes wrong with it is a reason to leave it out."""
    taken = guarded(lambda: intake.take_in(file, Scene(file.read()), plan))
    return LeftOut.unread(file, taken) if isinstance(taken, PhotoError) else taken


def study_of(
    data: TrainingSet, *, hybrid: bool = True, words: bool = True, jobs: int | None = None, progress: Progress = silent
) -> Study:
    plan = plan_for(data, 0, hybrid=hybrid, words=words)
    return Study.of(data, plan.methods, plan.words, jobs, progress)


def fit(
    data: TrainingSet,
    name: str = "model",
    *,
    hybrid: bool = True,
    words: bool = True,
    seed: int = 0,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Model:
    """Train every method on a set. Nothing is downloaded."""
    study = study_of(data, hybrid=hybrid, words=words, jobs=jobs, progress=progress)
    return replace(build_model(study, seed=seed, jobs=jobs, progress=progress), name=name)


def with_photos(
    data: TrainingSet, photos: LabelledSet, *, hybrid: bool, words: bool, jobs: int | None, progress: Progress
) -> tuple[TrainingSet, list[LeftOut]]:
    """Check that the set could be trained, download what it needs, and read its photos."""
    files: Sequence[PhotoFile] = photos.photos
    check_trainable([photo.label for photo in (*data.specimens, *files)], data.classes)
    networks.fetch_for(methods.every(downloads=hybrid), progress)
    if hybrid and words and wants_words(data):
        networks.fetch_words(progress)
    plan = plan_for(data, len(files), hybrid=hybrid, words=words)
    taken = counted(in_order(lambda file: read_photo(file, plan), files, jobs), len(files), "reading", progress)
    data, left_out = data.adding(list(taken))
    left_out = [*passed_over(photos), *left_out]
    intake.warn(left_out)
    return data, left_out


def passed_over(photos: LabelledSet) -> list[LeftOut]:
    return [
        LeftOut(item.name, "", item.key, dict(item.values), unreadable=item.unreadable) for item in photos.passed_over
    ]


def train(
    source: Place | None,
    output: Place | None = None,
    *,
    base: Model | Place | None = None,
    hybrid: bool = True,
    words: bool = True,
    settings: PaperSettings | None = None,
    local_names: Mapping[str, str] | None = None,
    notes: Mapping[str, str] | None = None,
    species: Mapping[str, str] | None = None,
    poisonous: Iterable[str] = (),
    keep_leaves: bool = True,
    seed: int = 0,
    overwrite: bool = False,
    jobs: int | None = None,
    progress: Progress = silent,
) -> Trained:
    """Train every method on a folder or zip of class folders, and on the leaves of `base` if given."""
    check_work(jobs, progress)
    check_number("seed", seed, 0, 2**31, whole=True)
    check_kind("settings", settings, PaperSettings, optional=True)
    if not (source or base):
        raise PhotoSetError("error.nothing_to_train")
    target = as_path("output", output) if output else None
    if target:
        check_free(target, overwrite)
    data = (
        TrainingSet.continuing(load_model(base), settings)
        if base
        else TrainingSet(settings=settings or PaperSettings())
    )
    with open_set(source, known_classes=tuple(data.classes)) if source else LabelledSet(()) as photos:
        data = data.with_classes(photo.label for photo in photos.photos)
        for field, texts in (("local_name", local_names), ("note", notes), ("species", species)):
            check_kind(f"{field}s", texts, Mapping, optional=True)
            for label, text in (texts or {}).items():
                check_kind(field, text, str)
                data = data.describing(label, **{field: text})
        for label in [poisonous] if isinstance(poisonous, str) else poisonous:
            data = data.describing(label, poisonous=True)
        data, left_out = with_photos(data, photos, hybrid=hybrid, words=words, jobs=jobs, progress=progress)
    name = model_file.name_of(target.name) if target else "model"
    model = fit(data, name, hybrid=hybrid, words=words, seed=seed, jobs=jobs, progress=progress)
    if not keep_leaves:
        model = replace(model, specimens=(), misses=())
    if target:
        save(target, model_file.dumps(model), overwrite=overwrite)
    return Trained(model, tuple(left_out))
