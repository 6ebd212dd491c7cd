"""The recipes and model files that come with the product, found without loading any model code."""

from pathlib import Path

MODEL_FORMAT = 2
HERE = Path(__file__).parent
RECIPES = sorted(path.stem.replace("_", "-") for path in (HERE / "ml" / "recipes").glob("[!_]*.py"))
# What `train` uses unless it is told otherwise, and so what ships.
USUAL_RECIPE = {
    "screening": "cgru",
    "lifestyle": "cgru",
    "pima": "rfe-gru",
    "lab_panel": "skip-gru",
    "checkup": "plain-dnn",
}


def shipped(questionnaire: str) -> Path:
    return HERE / "pretrained" / f"{questionnaire}.safetensors"
