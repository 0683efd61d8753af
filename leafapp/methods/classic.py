"""Wavelets and shape of a leaf on a plain background. It needs no download."""

from leafapp.classifiers.ensemble import Ensemble, Recipe
from leafapp.features.kinds import SHAPE, WAVELETS
from leafapp.methods.method import Method
from leafapp.segmentation import finders

# Set on `grapevine`. With few features it must damp a class's whole spread, as LDA does, to tell varieties apart.
_RECIPE = Recipe(
    augmentation=0.5,
    within_class=True,
    half_variance=0.02,
    directions=95,
    steps=20,
    dropout=0.1,
    rate=3e-3,
    decay=1.0,
)

METHOD = Method(
    name="classic", finder=finders.by_contrast, features=(WAVELETS, SHAPE), classifier=Ensemble, fit=_RECIPE.fit
)
