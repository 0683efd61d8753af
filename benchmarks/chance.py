"""How often a comparison finds a difference between varieties that have none: the table in docs/comparing.md."""

from dataclasses import replace

import numpy as np
from scipy import stats

from leafapp.statistics.trait_tests import ALPHA, TraitSample, compare_traits

TRAITS, A_REPORT = 10_000, 25
DESIGNS = {
    "5, 20 and 20, with SDs of 3, 1 and 1": ([5, 20, 20], [3, 1, 1]),
    "3, 10 and 10, with SDs of 3, 1 and 1": ([3, 10, 10], [3, 1, 1]),
    "2 and 10, with SDs of 3 and 1": ([2, 10], [3, 1]),
    "3 varieties of 5": ([5] * 3, [1] * 3),
    "10 varieties of 5": ([5] * 10, [1] * 10),
    "30 varieties of 3": ([3] * 30, [1] * 30),
}


def main() -> None:
    rng = np.random.default_rng(0)
    print(
        f"| Plants | Ordinary ANOVA | Welch's alone | Leafapp | Leafapp's reports of {A_REPORT} traits with a finding |"
    )
    for name, (counts, spreads) in DESIGNS.items():
        classes = np.repeat(np.arange(len(counts)), counts)
        values = rng.normal(10, np.repeat(spreads, counts), (TRAITS, len(classes)))
        whose = TraitSample(
            varieties=tuple(map(str, counts)), classes=classes, plants=np.arange(len(classes)), traits={}
        )
        reports = [
            compare_traits(replace(whose, traits={str(at): each for at, each in enumerate(traits)}), pairs=False)
            for traits in values.reshape(-1, A_REPORT, len(classes))
        ]
        welch, guarded = np.array([(test.p, test.p_guarded) for tests in reports for test in tests]).T
        classic = stats.f_oneway(*np.split(values, np.cumsum(counts)[:-1], axis=1), axis=1).pvalue
        shares = [np.mean(p < ALPHA) for p in (classic, welch, guarded)]
        shares.append(np.mean([any(test.significant for test in tests) for tests in reports]))
        print(f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} |")


if __name__ == "__main__":
    main()
