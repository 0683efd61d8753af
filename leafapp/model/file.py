"""The model file: a zip of JSON, plain arrays, ONNX weights and pictures. See docs/model-format.md.

Visitors upload these, so reading trusts nothing: every size, shape and value is checked before use.
"""

import io
import json
import re
import zipfile
from collections.abc import Callable
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
from google.protobuf.message import DecodeError
from PIL import Image
from safetensors import SafetensorError
from safetensors import numpy as safetensors

from leafapp import features, limits
from leafapp.archives import ZIP_FAULTS, TooManyMembersError, open_archive, read_member
from leafapp.arrays import Array
from leafapp.classifiers.network import Network
from leafapp.errors import ModelFileError
from leafapp.features import leaf, shape, wavelet
from leafapp.methods import METHODS, PAPERS, Method
from leafapp.model import specimen
from leafapp.model.analysis import digest, paper_width
from leafapp.model.atlas import MAP_AXES, OUTLINE_POINTS, Atlas
from leafapp.model.classifier import Classifier, Space
from leafapp.model.manifest import FORMAT_VERSION, LeafRecord, Manifest
from leafapp.model.model import Model
from leafapp.model.specimen import Specimen

SUFFIX = ".leafapp"
_MANIFEST, _ARRAYS = "manifest.json", "arrays.safetensors"
_MANIFEST_BYTES = 10 * limits.MB
_DAMAGE = (*ZIP_FAULTS, KeyError, TypeError, IndexError, DecodeError, SafetensorError, Image.DecompressionBombError)
Take = Callable[..., Array]


def safe_name(text: str) -> str:
    """A model's name, fit for a file name and a link."""
    return re.sub(r"[^\w-]+", "-", text).strip("-")[:60] or "model"


def dumps(model: Model) -> bytes:
    arrays = {f"atlas/{field.name}": getattr(model.atlas, field.name) for field in fields(Atlas)}
    members: dict[str, bytes] = {}
    for method, classifier in model.classifiers.items():
        arrays |= {f"{method}/{name}": values for name, values in vars(classifier.space).items() if values is not None}
        if classifier.prototypes is not None:
            arrays[f"{method}/prototypes"] = classifier.prototypes
        if classifier.network:
            members[f"{method}.onnx"] = classifier.network.to_onnx()

    def picture(data: bytes) -> str:
        members[name := f"leaves/{digest(data)[:20]}.webp"] = data
        return name

    leaves = [
        LeafRecord(
            name=each.name,
            plant=each.plant,
            cutout=picture(each.cutout),
            plain_cutout=picture(each.plain_cutout) if each.plain_cutout else None,
            plain=each.plain,
        )
        for each in model.specimens
    ]
    if model.specimens:
        arrays |= {f"leaves/{method}": np.array([each.papers[method] for each in model.specimens]) for method in PAPERS}
        arrays["leaves/backdrop"] = np.array([each.backdrop for each in model.specimens])
        arrays["leaves/fingerprint"] = np.array([each.fingerprint for each in model.specimens])
    members[_MANIFEST] = model.manifest.model_copy(update={"leaves": leaves}).model_dump_json().encode()
    members[_ARRAYS] = safetensors.save({name: np.ascontiguousarray(values) for name, values in arrays.items()})
    if sum(map(len, members.values())) > limits.MODEL_BYTES or len(members[_MANIFEST]) > _MANIFEST_BYTES:
        raise ModelFileError("error.model_bytes", name=model.name, limit=limits.MODEL_BYTES // limits.MB)
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, data in sorted(members.items()):
            archive.writestr(zipfile.ZipInfo(name), data, zipfile.ZIP_DEFLATED)  # no date: one model, one file
    return buffer.getvalue()


def load(path: Path) -> Model:
    return _open(path, path.stat().st_size, path.name, limits.MODEL_BYTES)


def loads(data: bytes, file_name: str, limit: int = limits.MODEL_BYTES) -> Model:
    return _open(data, len(data), file_name, limit)


def _open(source: Path | bytes, size: int, file_name: str, limit: int) -> Model:
    too_large = ModelFileError("error.model_bytes", name=file_name, limit=limit // limits.MB)
    if size > limit:
        raise too_large
    try:
        archive = open_archive(source, limits.MODEL_MEMBERS)
        if sum(member.file_size for member in archive.filelist) > limit:
            raise too_large
        _require(archive.getinfo(_MANIFEST).file_size <= _MANIFEST_BYTES)
        members = {member.filename: read_member(archive, member) for member in archive.filelist}
        if json.loads(members[_MANIFEST])["format_version"] > FORMAT_VERSION:
            raise ModelFileError("error.model_newer", name=file_name)
        manifest = Manifest.model_validate_json(members[_MANIFEST])
        if manifest.feature_version > features.VERSION:
            raise ModelFileError("error.model_newer", name=file_name)
        return _assemble(Path(file_name).stem, manifest, members)
    except TooManyMembersError as error:
        raise too_large from error
    except _DAMAGE as error:
        raise ModelFileError("error.model_damaged", name=file_name) from error


def _require(condition: object) -> None:
    if not condition:
        raise ValueError("the parts of the model do not fit together")


def _assemble(name: str, manifest: Manifest, members: dict[str, bytes]) -> Model:
    arrays, count = safetensors.load(members[_ARRAYS]), len(manifest.classes)

    def take(key: str, *dimensions: int | None, kind: str = "f", gaps: bool = False) -> Array:
        values = arrays[key]
        _require(all(wanted in (None, size) for wanted, size in zip(dimensions, values.shape, strict=True)))
        _require(values.dtype.kind == kind)
        _require(np.all((np.abs(values.astype(np.float64)) < 1e12) | (gaps & np.isnan(values))))
        return values

    _require(manifest.format_version == FORMAT_VERSION and len({info.label for info in manifest.classes}) == count)
    _require({"classic", *PAPERS} <= set(manifest.methods))
    for record in manifest.methods.values():
        _require([len(row) for row in record.figures.confusion] == [count + 1] * count)
    widths = {method: len(arrays[f"{method}/centre"]) for method in METHODS if method in manifest.methods}
    if manifest.feature_version == features.VERSION:  # an older model still opens, to be trained again
        expected = {"hybrid": leaf.HYBRID_WIDTH, "classic": leaf.CLASSIC_WIDTH}
        _require(all(width == expected.get(way, paper_width(way, manifest.settings)) for way, width in widths.items()))
    classifiers = {method: _classifier(method, width, count, take, members) for method, width in widths.items()}
    atlas = _atlas(len(arrays["atlas/classes"]), count, next(iter(widths.values())), take)
    return Model(name, manifest, classifiers, atlas, _specimens(manifest, atlas, take, members))


def _classifier(method: Method, width: int, classes: int, take: Take, members: dict[str, bytes]) -> Classifier:
    prototypes = None if method == "hidayat2018" else take(f"{method}/prototypes", classes, width)
    network = None
    if method != "dewi2019":
        network = Network.from_onnx(members[f"{method}.onnx"], "Tanh" if method in PAPERS else "Relu", width, classes)
    space = Space(take(f"{method}/centre", width), take(f"{method}/scale", width))
    if method not in PAPERS:
        space = replace(space, nuisance=take(f"{method}/nuisance", None, width), trust=take(f"{method}/trust", width))
    return Classifier(space, prototypes, network)


def _atlas(leaves: int, classes: int, width: int, take: Take) -> Atlas:
    atlas = Atlas(
        classes=take("atlas/classes", leaves, kind="i"),
        guesses=take("atlas/guesses", leaves, kind="i"),
        measurements=take("atlas/measurements", leaves, len(shape.NAMES)),
        energies=take("atlas/energies", leaves, wavelet.LEAF_LEVELS, 3, 2),
        places=take("atlas/places", leaves, MAP_AXES),
        basis=take("atlas/basis", width, MAP_AXES),
        outlines=take("atlas/outlines", classes, OUTLINE_POINTS, 3),
    )
    _require(leaves <= limits.TRAINING_PHOTOS and set(atlas.classes.tolist()) == set(range(classes)))
    _require(np.all(atlas.energies >= 0))
    return atlas


def _specimens(manifest: Manifest, atlas: Atlas, take: Take, members: dict[str, bytes]) -> tuple[Specimen, ...]:
    if not (count := len(manifest.leaves)):
        return ()
    for name in {name for each in manifest.leaves for name in (each.cutout, each.plain_cutout) if name is not None}:
        specimen.unpack(members[name])
    papers = {
        method: take(f"leaves/{method}", count, specimen.PAPER_ROWS, paper_width(method, manifest.settings), gaps=True)
        for method in PAPERS
    }
    backdrops = take("leaves/backdrop", count, specimen.BACKDROP_SIZE)
    prints = take("leaves/fingerprint", count, specimen.FINGERPRINT_SIDE**2, kind="u")
    return tuple(
        Specimen(
            name=each.name,
            label=manifest.classes[index].label,
            plant=each.plant,
            cutout=members[each.cutout],
            plain_cutout=members[each.plain_cutout] if each.plain_cutout else None,
            plain=each.plain,
            papers={method: rows[place] for method, rows in papers.items()},
            backdrop=backdrops[place],
            fingerprint=prints[place],
        )
        for place, (each, index) in enumerate(zip(manifest.leaves, atlas.classes, strict=True))
    )
