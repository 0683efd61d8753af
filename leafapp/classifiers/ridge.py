"""One-against-rest ridge regression, from which any one class's rows can be taken out again without a new fit."""

from collections.abc import Callable

import numpy as np

from leafapp.arrays import Array


def fit(rows: Array, classes: Array, weights: Array, penalty: float) -> tuple[Array, Callable[[int], Array]]:
    """The coefficients, (classes, features), and a function that gives them without the rows of a class.

    It inverts the smaller of XXᵀ + λI and XᵀX + λI. Rows are taken out by the Woodbury identity.
    """
    root = np.sqrt(weights, dtype=np.float32)[:, None]
    X, Y = rows * root, np.eye(classes.max() + 1, dtype=np.float32)[classes] * root
    wide = len(X) < X.shape[1]
    gram = X @ X.T if wide else X.T @ X
    inverse = np.linalg.inv(gram + np.float32(penalty) * np.eye(len(gram), dtype=np.float32))
    hat = X.T @ inverse if wide else inverse @ X.T  # (features, rows): from targets to coefficients
    coefficients = hat @ Y

    def without(index: int) -> Array:
        gone = classes == index
        leverage = X[gone] @ hat[:, gone]
        unexplained = np.linalg.solve(np.eye(len(leverage)) - leverage, Y[gone] - X[gone] @ coefficients)
        return (coefficients - hat[:, gone] @ unexplained.astype(np.float32)).T

    return coefficients.T, without
