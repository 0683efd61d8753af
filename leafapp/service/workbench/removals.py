"""The bin. A removed part stays in the shelf, marked with its removal, until that is undone or made final."""

from collections.abc import Callable, Collection
from datetime import date, timedelta
from typing import Any

from leafapp.service.workbench.shelf import Part, PhotoSet, Shelf

KEPT_DAYS = 7


def undone(shelf: Shelf, removal: str) -> Shelf:
    """A photo comes back with its variety, and a variety with its set."""
    if not removal:
        return shelf
    above = set()
    for each in shelf.sets:
        varieties = [each.resolve(photo.variety) for photo in each.photos if photo.removal == removal]
        above |= {variety.removal for variety in varieties if variety}
        if varieties or any(variety.removal == removal for variety in each.varieties):
            above.add(each.removal)
    gone = {removal, *above} - {""}

    def restored(part: Part) -> Part:
        if part.removal not in gone:
            return part
        return part.but(removal="", merged_into="") if hasattr(part, "merged_into") else part.but(removal="")

    return _each_part(shelf, restored).but(removals=tuple(each for each in shelf.removals if each.id not in gone))


def purged(shelf: Shelf, removals: Collection[str]) -> Shelf:
    """Without what these removed. The removals of what was inside go too."""
    if not removals:
        return shelf
    sets = tuple(_purged(each, removals) for each in shelf.sets if each.removal not in removals)
    models = tuple(model for model in shelf.models if model.removal not in removals)
    parts = [*sets, *models, *(part for each in sets for part in (*each.varieties, *each.photos))]
    left = {part.removal for part in parts}
    return shelf.but(sets=sets, models=models, removals=tuple(each for each in shelf.removals if each.id in left))


def expired(shelf: Shelf, today: date) -> Shelf:
    return purged(shelf, {each.id for each in shelf.removals if today - each.day > timedelta(KEPT_DAYS)})


def _purged(photo_set: PhotoSet, removals: Collection[str]) -> PhotoSet:
    homes = {variety.id: photo_set.resolve(variety.id) for variety in photo_set.varieties}
    kept = {own for own, home in homes.items() if home and home.removal not in removals}
    varieties = tuple(
        variety.but(removal="") if variety.removal in removals else variety  # a merge stays, and is now final
        for variety in photo_set.varieties
        if variety.id in kept
    )
    photos = tuple(photo for photo in photo_set.photos if photo.variety in kept and photo.removal not in removals)
    lost_class = any(variety.base_label and variety.id not in kept for variety in photo_set.varieties)
    lost_leaf = any(photo.leaf is not None and photo.removal in removals for photo in photo_set.photos)
    return photo_set.but(varieties=varieties, photos=photos, whole=photo_set.whole and not (lost_class or lost_leaf))


def _each_part(shelf: Shelf, change: Callable[[Part], Any]) -> Shelf:
    sets = tuple(
        change(each).but(varieties=tuple(map(change, each.varieties)), photos=tuple(map(change, each.photos)))
        for each in shelf.sets
    )
    return shelf.but(sets=sets, models=tuple(map(change, shelf.models)))
