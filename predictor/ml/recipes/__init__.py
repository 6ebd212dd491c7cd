"""Each file here is a recipe, named after the file. It has `STEPS`, in order."""

from importlib import import_module

from predictor import installed
from predictor.ml.pipeline import Recipe

RECIPES: dict[str, Recipe] = {
    name: import_module(f"{__name__}.{name.replace('-', '_')}").STEPS for name in installed.RECIPES
}
