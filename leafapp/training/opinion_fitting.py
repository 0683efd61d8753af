"""Fitting how much the words count beside a classifier, on out-of-fold evidence."""

from dataclasses import replace

from leafapp.arrays import Array
from leafapp.classifiers import calibrating
from leafapp.classifiers.calibrating import HeldOut
from leafapp.model.decide import Rule
from leafapp.model.second_opinion import SecondOpinion


def fit(held: HeldOut, margins: Array, lone: Array, lone_now: Array, rule: Rule, seed: int) -> SecondOpinion:
    count = len(lone_now)
    opinion = SecondOpinion(
        weights=[100.0] * count, offsets=[0.0] * count, familiarity_weight=1.0, calibration=rule.calibration
    )
    both = replace(
        held,
        taught=opinion.added_to(held.taught, margins),
        untaught=held.untaught and opinion.added_to(held.untaught, margins),
    )
    return opinion.model_copy(update={"calibration": calibrating.calibrate(both, seed)})
