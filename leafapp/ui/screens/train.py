"""The Train page: from photos to a model, with no code."""

from dataclasses import replace

import streamlit as st

from leafapp import limits
from leafapp.model import file as model_file
from leafapp.photos import samples
from leafapp.photos.sets import LabelledSet, open_set
from leafapp.progress import Progress
from leafapp.training import intake
from leafapp.training.building import build_model
from leafapp.ui import choosing, engine, jobs, page, visitors, widgets
from leafapp.ui.screens import train_classes, train_results, train_settings
from leafapp.ui.visitors import Visitor
from leafapp.ui.workbench import Workbench


def show() -> None:
    visitor = visitors.current()
    bench = visitor.bench
    status = st.container()
    if bench.trained in visitor.models and not bench.jobs:
        with status:
            page.show_problems()
        train_results.show(visitor, visitor.models[bench.trained])
        return
    hours = engine.KEPT_SECONDS // 3600
    page.heading("train.title", "train.hint", hours=hours, limit=visitors.MOST_PHOTOS)
    if bench.hybrid and not engine.backbone_ready():
        widgets.backbone_state("train.needs_backbone")
        st.button(page.say("train.without_hybrid"), on_click=lambda: setattr(bench, "hybrid", False))
    else:
        _sources(visitor)
        train_classes.show(visitor)
        train_settings.show(bench)
        _start(visitor)
    _saved_models(visitor)
    with status:
        if widgets.follow(bench.jobs):
            page.panel("reveal", "reveal", mark=id(bench.jobs[-1]))
        elif bench.trained in visitor.models:
            st.rerun()
        if visitor.problems:
            page.panel("reveal", "reveal-problem", mark=id(visitor.problems[-1]))
        page.show_problems()


def _sources(visitor: Visitor) -> None:
    def from_zip(name: str, data: bytes) -> None:
        train_classes.add_photos(visitor.bench, open_set(data, name=name, fewest_classes=1), len(data))

    def drawn() -> None:
        with page.reporting():
            visitor.bench.drawn = True
            train_classes.add_photos(visitor.bench, LabelledSet(samples.drawn_set(8)), 0)

    widgets.upload("zip", page.say("train.zip"), ".zip", st.get_option("server.maxUploadSize"), from_zip)
    if not visitor.bench.classes:
        st.button(page.say("train.try_drawn"), on_click=drawn, width="stretch")


def _start(visitor: Visitor) -> None:
    bench = visitor.bench
    if not bench.classes:
        return

    def train() -> None:
        visitor.problems.clear()
        with page.reporting():
            bench.name = name = model_file.safe_name(st.session_state["model_name"])
            visitor.check_model_room(name)
            specimens, classes, settings = bench.chosen(), list(bench.classes.values()), bench.settings
            intake.check_trainable(specimens, bench.classes)

            def work(progress: Progress) -> None:
                model = build_model(
                    specimens, classes, settings, hybrid=bench.hybrid, drawn=bench.drawn, jobs=1, progress=progress
                )
                visitor.add_model(replace(model, name=name))
                bench.trained = name

            bench.jobs.append(visitors.start(jobs.TRAINING, work, 0))

    def start_over() -> None:
        for job in bench.jobs:
            job.cancel()
        visitor.bench = Workbench()

    busy = any(not job.finished for job in bench.jobs)
    st.text_input(page.say("train.model_name"), visitor.free_name(bench.name), key="model_name", max_chars=60)
    st.button(page.say("train.start"), type="primary", width="stretch", disabled=busy, on_click=train)
    with st.popover(page.say("train.start_over")):
        st.button(page.say("train.confirm_start_over"), on_click=start_over)


def _saved_models(visitor: Visitor) -> None:
    def opened(name: str, data: bytes) -> None:
        model = engine.run(lambda: model_file.loads(data, name, visitors.MODEL_BYTES))
        model = replace(model, name=visitor.free_name(model_file.safe_name(model.name)))
        visitor.add_model(model)
        choosing.select(choosing.OWN + model.name)
        visitor.bench.trained = model.name

    page.heading("train.saved", "train.saved_hint")
    widgets.upload("saved", page.say("train.open"), model_file.SUFFIX, visitors.MODEL_BYTES // limits.MB, opened)
    if visitor.models:

        def look_at(name: str) -> None:
            visitor.bench.trained = name

        page.panel("links", "own-models", look_at, links=[(name, name) for name in visitor.models])
