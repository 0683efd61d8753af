"""How well a method did on photos that did not train it, kept as counts."""

from dataclasses import dataclass

import numpy as np
from pydantic import NonNegativeInt, PositiveInt

from leafapp.arrays import Array
from leafapp.records import Record, Share

_CONFIDENCE_EDGES = (0.2, 0.4, 0.6, 0.8, 0.9)


class ConfidenceBin(Record):
    confidence: float  # the mean that was claimed
    right: NonNegativeInt
    photos: PositiveInt


class Metrics(Record):
    accuracy: Share  # top-1
    among_three: Share  # top-3
    identified: Share
    identified_right: Share
    confusion: list[list[NonNegativeInt]]  # true class by first candidate; the last column is "no leaf found"
    calibration: list[ConfidenceBin]
    untaught: Share | None = None  # photos of a class that the model was never taught, and how many it named

    @property
    def recall(self) -> list[Share]:
        return [Share(count=row[index], of=sum(row)) for index, row in enumerate(self.confusion)]

    @property
    def precision(self) -> list[Share]:
        guessed = np.sum(self.confusion, axis=0)
        return [Share(count=row[index], of=guessed[index]) for index, row in enumerate(self.confusion)]

    @property
    def f1(self) -> list[float | None]:
        """Per class; None for one with no test photo."""
        pairs = zip(self.recall, self.precision, strict=True)
        return [2 * recall.count / (recall.of + precision.of) if recall.of else None for recall, precision in pairs]

    @property
    def macro_f1(self) -> float:
        return float(np.mean([value for value in self.f1 if value is not None] or [0]))

    @property
    def kappa(self) -> float | None:
        """Cohen's kappa. It is undefined when all photos and all guesses are of one class."""
        pairs = zip(self.recall, self.precision, strict=True)
        chance = sum(recall.of * precision.of for recall, precision in pairs) / max(1, self.accuracy.of) ** 2
        return (self.accuracy.rate - chance) / (1 - chance) if chance < 1 else None

    @property
    def calibration_error(self) -> float:
        """The mean gap between claimed confidence and the share that was right."""
        gaps = sum(abs(part.confidence * part.photos - part.right) for part in self.calibration)
        return gaps / max(1, sum(part.photos for part in self.calibration))


@dataclass(frozen=True)
class Predictions:
    """One per photo."""

    truth: Array
    probabilities: Array  # (photos, classes); zeros where no leaf was found
    verdicts: Array  # their names

    def __getitem__(self, at: Array) -> "Predictions":
        return Predictions(self.truth[at], self.probabilities[at], self.verdicts[at])

    @property
    def guesses(self) -> Array:
        """The first candidate, or the number of classes where no leaf was found."""
        chances = self.probabilities
        return np.where(chances.any(axis=1), chances.argmax(axis=1), chances.shape[1])

    @property
    def right(self) -> Array:
        return self.guesses == self.truth

    @property
    def identified(self) -> Array:
        return self.verdicts == "identified"

    def with_misses(self, truth: Array) -> "Predictions":
        """And photos of these classes in which no leaf was found."""
        return Predictions(
            truth=np.append(self.truth, truth),
            probabilities=np.pad(self.probabilities, ((0, len(truth)), (0, 0))),
            verdicts=np.append(self.verdicts, np.full(len(truth), "no_leaf")),
        )

    def metrics(self, untaught: Share | None = None) -> Metrics:
        chances, right = self.probabilities, self.right
        seen, confidence = chances.any(axis=1), chances.max(axis=1)
        confusion = np.zeros((chances.shape[1], chances.shape[1] + 1), int)
        np.add.at(confusion, (self.truth, self.guesses), 1)
        bins = np.digitize(confidence, _CONFIDENCE_EDGES)
        parts = [seen & (bins == index) for index in np.unique(bins[seen])]
        return Metrics(
            accuracy=Share.true(right),
            among_three=Share.true(seen & (np.argsort(-chances)[:, :3] == self.truth[:, None]).any(axis=1)),
            identified=Share.true(self.identified),
            identified_right=Share.true(right[self.identified]),
            confusion=confusion.tolist(),
            calibration=[
                ConfidenceBin(confidence=confidence[part].mean(), right=right[part].sum(), photos=part.sum())
                for part in parts
            ],
            untaught=untaught,
        )
