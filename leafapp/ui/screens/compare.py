"""The Compare page: the report of `leafapp compare`, for a model's classes or for the visitor's measured leaves.

What is compared lives in the URL, so a link shares it and a reload keeps it.
"""

import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from urllib.parse import unquote

import plotly.graph_objects as go
import streamlit as st
from markupsafe import Markup, escape

from leafapp.datasets.sets import natural_order
from leafapp.errors import LeafappError
from leafapp.model.model import Model
from leafapp.parallel import in_order
from leafapp.plots import class_maps, comparison_report
from leafapp.service import comparisons
from leafapp.service.comparisons import Comparison
from leafapp.service.project.document import Dataset, Remark
from leafapp.service.upright_leaf import UprightLeaf
from leafapp.ui import datasets, model_choice, page
from leafapp.ui.model_choice import ModelChoice
from leafapp.ui.screens.identify import Identified, identified
from leafapp.ui.screens.measure import measured

_PANELS = 6
_BAR_STEP = 5  # leaves
_TAPPED = Markup('<div class="comparison" data-reveal="{}"><div class="tapped">{}</div></div>')


@dataclass
class _LastReport:
    """A tab's, so that running the page again draws no figure again."""

    question: object = None
    answer: tuple[Comparison, str, str] | None = None
    tapped: dict[str, str] = field(default_factory=dict)  # by map: the index of a dot
    photo: str = ""  # whose candidates were last put in the URL


def _choose_source(source: str) -> None:
    for name in ("pick", "hide", "without"):
        st.query_params.pop(name, None)
    st.query_params["source"] = source


def show() -> None:
    page.stylesheet("project")
    st.html(f"<style>{comparison_report.stylesheet()}</style>")
    source = st.session_state["source"] = "photos" if st.query_params.get("source") == "photos" else "model"
    titles = {each: page.translate(f"compare.from_{each}") for each in ("model", "photos")}
    st.radio(
        page.translate("compare.source"),
        titles,
        format_func=titles.__getitem__,
        key="source",
        on_change=lambda: _choose_source(st.session_state["source"]),
        label_visibility="collapsed",
        horizontal=True,
    )
    if source == "model" and (choice := model_choice.choose()):
        _of_model(choice)
    elif source == "photos" and (dataset := datasets.current()):
        _of_photos(dataset)


def _of_photos(dataset: Dataset) -> None:
    (photos, results), language = measured(dataset), page.language()
    if dataset.importing or not results.complete:
        page.notice(page.translate("compare.waiting"))
        datasets.show_import(dataset)
        datasets.show_progress(results)
        return
    if not any(photo.variety for photo in photos):
        names = comparisons.accession_names([photo.name for photo in photos])
        photos = [replace(photo, variety=names[photo.name]) for photo in photos]
    rows = [row for photo in photos for row in photo.rows]
    varieties = sorted({row.variety or "" for row in rows if comparisons.is_comparable(row)}, key=natural_order)
    if len(varieties) < 2:
        page.notice(page.translate("compare.need_photos"))
        page.link("measure", page.translate("nav.measure"))
        return
    hidden = _listed("hide")  # and not the picks, so that a variety that is added later is in
    _checklist("hide", "compare.varieties", {name: name for name in varieties}, hidden, inverse=True)
    values = [row.traits for row in rows]
    without = _without([name for name in comparisons.TRAITS if any(each[name] is not None for each in values)])
    page.link("measure", page.translate("compare.correct"))
    remarks = [*dataset.passed_over, *(Remark.of(why, why.name) for why in results.left_out.values())]
    passed = [(each.about, each.model_copy(update={"about": ""}).tell(language)) for each in remarks]
    kept = [row for row in rows if row.variety not in hidden]
    _describe(comparisons.upright_leaves(kept))
    _report(
        (dataset, [photo.reading for photo in photos], hidden, without),
        lambda _: comparisons.of_rows(kept, language, 0, passed, without),
    )


def _describe(leaves: Sequence[UprightLeaf]) -> None:
    """A few at a time, so that one visitor never fills the workers' queue."""
    visitor, bar = page.visitor(), st.empty()
    waiting = [leaf for leaf in leaves if not leaf.is_described]
    for done, _ in enumerate(in_order(lambda leaf: visitor.run(leaf.appearance), waiting)):
        if done % _BAR_STEP == 0:
            with bar:
                datasets.show_stage("describing", done, len(waiting))
    bar.empty()


def _of_model(choice: ModelChoice) -> None:
    model, language, last = choice.model, page.language(), page.tab().part(_LastReport)
    plant = identified(choice)
    candidates = [each.label for each in plant.answer.candidates] if plant else []
    photo = " ".join(each.digest for each in plant.photos) if plant and candidates else ""
    picks = [label for label in _listed("pick") if label in model.labels]
    if (photo and photo != last.photo) or not (picks or st.query_params.get("pick") == "-"):
        last.photo, picks = photo, candidates or model.labels[:3]
        _keep("pick", picks)
    names = {
        info.label: " · ".join(dict.fromkeys([info.name(language), info.label])) for info in model.manifest.classes
    }
    _checklist("pick", "compare.varieties", dict(sorted(names.items(), key=lambda each: each[1])), picks)
    without = _without(comparisons.traits_of(model))
    with_leaf = photo and st.toggle(page.translate("compare.overlay"), True, key="with-leaf")

    def compared(on_page: bool) -> Comparison:
        leaf = _overlay(model, plant) if plant and with_leaf and on_page else None
        chosen, own = [model.labels.index(label) for label in picks], choice.key.startswith(model_choice.OWN)
        return comparisons.of_model(model, chosen, language, leaf, without, for_owner=own)

    if len(picks) < 2:
        page.notice(page.translate("compare.too_few"))
    else:
        _report((weakref.ref(model), picks, with_leaf and photo, without), compared)


def _overlay(model: Model, plant: Identified) -> class_maps.Overlay | None:
    """Of the last photo that the answer used."""
    method, unused = model.method(plant.answer.method), {each.place for each in plant.answer.unused}
    used = [photo for place, photo in enumerate(plant.photos) if place not in unused]
    leaf = used[-1].scene.main(method.segmenter) if used else None
    return class_maps.overlay(model, leaf, method) if leaf else None


def _report(about: object, compared: Callable[[bool], Comparison]) -> None:
    """`compared` is told whether it is for the page: the visitor's own leaf is in no file."""
    last, visitor, language = page.tab().part(_LastReport), page.visitor(), page.language()
    if last.question != (about, language) or last.answer is None:
        try:
            with st.spinner(page.translate("compare.working")):
                last.answer = visitor.run(lambda: (result := compared(True), *result.report.html(_PANELS)))
        except LeafappError as error:
            page.notice(error.tell(language), "problem")
            return
        last.question = about, language
        last.tapped.clear()
    result, lead, details = last.answer
    report = result.report
    page.markup(lead, "report-lead")
    for each, column in zip(report.maps, st.columns(len(report.maps) or 1, gap="medium"), strict=False):
        with column.container(key=f"map-{each.name}"):
            _map(each.name, each.chart(result.varieties, language))
            dot = last.tapped.get(each.name, "")
            leaves = report.tapped(each.leaves(int(dot)) if dot.isdecimal() else [])
            html = _TAPPED.format(dot, leaves) if leaves else escape(page.translate("chart.tap_hint"))
            page.markup(html, f"tapped-{each.name}", partial(last.tapped.__setitem__, each.name), script="map_taps")
    page.markup(details, "report-details")
    label = page.translate("compare.download")
    page.download(
        label, "comparison.zip", lambda: visitor.run(lambda: compared(False).as_zip()), "application/zip", True
    )


def _map(name: str, figure: go.Figure) -> None:
    page.heading(f"chart.{name}", f"chart.{name}_hint")
    ink = "#eaf1e6" if st.context.theme.type == "dark" else "#16211a"
    figure.update_layout(paper_bgcolor="rgba(0,0,0,0)", plot_bgcolor="rgba(0,0,0,0)", font_color=ink)
    config = {"displayModeBar": False, "scrollZoom": False, "doubleClick": False}
    st.plotly_chart(figure, theme=None, config=config, alt=page.translate(f"chart.{name}"))


def _without(traits: Sequence[str]) -> list[str]:
    without = [name for name in _listed("without") if name in traits]
    names = {name: page.translate(f"measure.{name}") for name in traits}
    _checklist("without", "compare.trait_list", names, without, inverse=True)
    return without


def _checklist(
    name: str, title: str, options: Mapping[str, str], listed: Collection[str], inverse: bool = False
) -> None:
    """For the URL's list of the options that are in or, if `inverse`, out. A multiselect would cut long names short."""

    def changed(option: str) -> None:
        others = [each for each in _listed(name) if each != option]
        _keep(name, [*others, option] if st.session_state[f"{name}-{option}"] != inverse else others)

    with st.expander(page.translate(title), key=f"list-{name}"), st.container(horizontal=True, gap="medium"):
        for option, label in options.items():
            st.session_state[f"{name}-{option}"] = (option in listed) != inverse
            st.checkbox(page.plain(label), key=f"{name}-{option}", on_change=changed, args=(option,), wrap=True)


def _listed(name: str) -> list[str]:
    parts = st.query_params.get(name, "").split(",")
    return [unquote(part) for part in dict.fromkeys(parts) if part not in ("", "-")]


def _keep(name: str, values: Sequence[str]) -> None:
    escaped = (each.replace("%", "%25").replace(",", "%2C") if each != "-" else "%2D" for each in values)
    st.query_params[name] = ",".join(escaped) or "-"
