"""The finders on photos that did not train them: masks, pictures with no leaf, and leaves beside each other."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from benchmarks.common import arguments, table
from leafapp.arrays import Array, Mask, Rgb
from leafapp.features.embedding import embed
from leafapp.parallel import in_order, one_thread_per_photo
from leafapp.photos.reading import upright_size
from leafapp.pixels import encode, resize
from leafapp.segmentation import finders, masks, plain
from leafapp.segmentation.scene import Scene
from shipping import sets
from shipping.pasting import as_sprite, paste
from shipping.scenes import is_green

Rows = Iterator[Sequence[object]]
FINDERS = {"`hybrid`": finders.by_network, "`pocket`": finders.in_graph, "`classic`": finders.by_contrast}
SIDE = 640


def overlaps(scene: Scene, truth: Mask, *, boxed: bool = False) -> list[float]:
    scores = []
    for finder in FINDERS.values():
        mask = np.zeros_like(truth)
        if leaf := scene.main(finder):
            mask[masks.around(leaf.mask) if boxed else leaf.mask] = True
        scores.append(masks.iou(mask, truth))
    return scores


def grounds(data: Path, *, green: bool) -> list[Rgb]:
    kept = (sets.read(path) for path in sets.kept_aside(data / "backgrounds") if path.name.startswith("ground"))
    return [each for each in kept if is_green(each) == green]


def laid_on(ground: Rgb, files: Sequence[Path], places: Array, length: float, seed: int) -> tuple[Scene, list[Mask]]:
    canvas, rng, laid = resize(ground, SIDE, SIDE).astype(np.float32), np.random.default_rng(seed), []
    for file, place in zip(files, places, strict=True):
        leaf = plain.find(sets.read(file))
        assert leaf is not None
        laid.append(paste(canvas, as_sprite(leaf.photo, leaf.mask, 511), place, length, rng))
    return Scene(encode(canvas.astype(np.uint8), quality=92)), laid


def mask_rows(data: Path) -> Rows:
    def masked(file: Path) -> list[float]:
        return overlaps(Scene(file.read_bytes()), sets.mask_of(file))

    def of_uci(file: Path) -> list[float]:
        return overlaps(Scene(file.read_bytes()), sets.read(data / f"uci_leaf_masks/{file.stem}.png")[..., 0] > 127)

    def boxed(file: Path) -> list[float]:
        scene = Scene(file.read_bytes())
        scale = scene.photo.shape[1] / upright_size(file.read_bytes())[0]
        edges = ElementTree.parse(file.with_suffix(".xml")).findall(".//bndbox/*")
        box = {edge.tag: round(float(edge.text or 0) * scale) for edge in edges}
        truth = np.zeros(scene.photo.shape[:2], bool)
        truth[box["ymin"] : box["ymax"], box["xmin"] : box["xmax"]] = True
        return overlaps(scene, truth, boxed=True)

    def on_a_lawn(file: Path) -> list[float]:
        seed = vines.index(file)
        scene, (truth,) = laid_on(lawns[seed % len(lawns)], [file], np.array([[0.5, 0.5]]), 0.62, seed)
        return overlaps(scene, truth)

    lawns, vines = grounds(data, green=True), sets.photos(data / "grapevine")[3::6]
    uci = [file for file in sets.photos(data / "uci_leaf") if (data / f"uci_leaf_masks/{file.stem}.png").exists()]
    for name, measure, files in (
        ("`uci_leaf_masks`", of_uci, uci),
        ("`coffee`, the part kept aside", masked, sets.kept_aside(data / "coffee" / "photos")),
        ("`on_plant`, the part kept aside", masked, sets.on_plant(data, aside=True)),
        ("`field_boxes`, box IoU", boxed, sets.photos(data / "field_boxes")),
        ("`grapevine`, pasted on a lawn", on_a_lawn, vines),
    ):
        yield name, len(files), *(f"{mean:.3f}" for mean in np.mean(list(in_order(measure, files)), axis=0))


def count_rows(data: Path) -> Rows:
    def counts(file: Path) -> list[float]:
        scene = Scene(file.read_bytes())
        leaves, seen = scene.once(finders.by_network), scene.main(finders.in_graph)
        cosine = np.nan
        if leaves and seen:
            ours, theirs = embed(leaves[0].cutout), seen.stages["embedding"]
            cosine = ours @ theirs / np.linalg.norm(ours) / np.linalg.norm(theirs)
        return [not leaves, not seen, len(leaves) > 1, bool(seen and not seen.usable), cosine]

    for name, files in {
        "`not_leaf`, the part kept aside": sets.kept_aside(data / "not_leaf"),
        "`backgrounds`, the part kept aside": sets.kept_aside(data / "backgrounds"),
        "`bean_field`, the part kept aside": sets.kept_aside(data / "bean_field"),
        "`other_people`": sets.photos(data / "other_people"),
        "`samples`": sets.photos(data / "samples"),
    }.items():
        *flags, cosines = np.array(list(in_order(counts, files))).T
        cosines = cosines[~np.isnan(cosines)]
        yield name, len(files), *(int(each.sum()) for each in flags), f"{cosines.mean():.3f}" if len(cosines) else ""


def pair_rows(data: Path) -> Rows:
    """Two `uci_leaf` leaves of about one size. The share of scenes where each method knows that there are two."""
    files, floors = sets.photos(data / "uci_leaf"), grounds(data, green=False)
    for name, backdrops, gap in (
        ("On paper, apart", [np.full((8, 8, 3), 230, np.uint8)], 0.46),
        ("On paper, close or overlapping", [np.full((8, 8, 3), 230, np.uint8)], 0.22),
        ("On a floor, apart", floors, 0.46),
    ):
        noticed = []
        for seed in range(60):
            pair = [files[index] for index in np.random.default_rng(seed).choice(len(files), 2, replace=False)]
            places = np.array([[0.5 - gap / 2, 0.5], [0.5 + gap / 2, 0.5]])
            scene, (under, over) = laid_on(backdrops[seed % len(backdrops)], pair, places, 0.4, seed)
            smaller, larger = sorted([(under & ~over).sum(), over.sum()])
            if smaller > 0.3 * larger:
                found = (scene.once(finder) for finder in FINDERS.values())
                noticed.append([len(each) > 1 or any(not leaf.usable for leaf in each) for each in found])
        yield name, len(noticed), *np.sum(noticed, axis=0)


if __name__ == "__main__":
    folder, parts = arguments(__doc__, ["masks", "counts", "pairs"])
    one_thread_per_photo()
    if "masks" in parts:
        table(["Mean IoU", "Photos", *FINDERS], mask_rows(folder))
    if "counts" in parts:
        columns = ["`hybrid`: no leaf", "`pocket`: no leaf", "`hybrid`: several", "`pocket`: unusable", "Cosine"]
        table(["Set", "Photos", *columns], count_rows(folder))
    if "pairs" in parts:
        table(["Two leaves noticed", "Scenes", *FINDERS], pair_rows(folder))
