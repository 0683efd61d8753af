"""A second opinion from words: how well a picture fits the name of each class's species, against other plants."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from pydantic import Field

from leafapp.arrays import Array
from leafapp.classifiers.calibration import NEVER, Calibration
from leafapp.classifiers.classifier import Evidence
from leafapp.model.classes import ClassInfo
from leafapp.records import Record
from leafapp.segmentation.leaf import Leaf
from leafapp.words import picture, vocabulary

FEATURE = "words"  # what the picture's vector is called among a specimen's features
WIDTH = 768


class SecondOpinion(Record):
    weight: float  # a class's score gains this much per unit of margin
    offsets: list[float]  # per class
    familiarity_weight: float
    calibration: Calibration  # of the evidence with the words in it
    settled: float = Field(default=NEVER, ge=0, le=NEVER)  # from this confidence without them, words change nothing

    def added_to(self, evidence: Evidence, margins: Array) -> Evidence:
        return replace(
            evidence,
            scores=evidence.scores + np.float32(self.weight) * margins + np.array(self.offsets, np.float32),
            familiarity=evidence.familiarity + np.float32(self.familiarity_weight) * margins,
        )


def is_useful(classes: Sequence[ClassInfo]) -> bool:
    """Words cannot tell varieties of one species apart."""
    return len({info.species for info in classes} - {""}) > 1


def vector(leaf: Leaf) -> Array:
    return leaf.once(FEATURE, lambda: picture.embed(picture.view(leaf.photo, leaf.mask)))


def margins(vectors: Array, classes: Sequence[ClassInfo]) -> Array:
    """Per class, its species' cosine less that of the best rival: any other plant in the vocabulary.

    A class of no known species may be that rival, so its margin is 0.
    """
    cosines = vectors.astype(np.float32) @ vocabulary.load().vectors.T.astype(np.float32)
    plants = [vocabulary.find(info.species) if info.species else None for info in classes]
    rival = np.delete(cosines, [plant for plant in plants if plant is not None], axis=-1).max(axis=-1)
    return np.stack([rival * 0 if plant is None else cosines[..., plant] - rival for plant in plants], axis=-1)
