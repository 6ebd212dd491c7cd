"""The recipes and model files that come with the product, found without loading any model code."""

from pathlib import Path

MODEL_FORMAT = 3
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
# Each questionnaire's public data, as it is named in the folder of data sets.
PUBLIC_DATA = {
    "screening": "nhanes",
    "lifestyle": "brfss_2015_5050.csv.gz",
    "pima": "pima.csv",
    "lab_panel": "lmch.csv",
    "checkup": "nhanes",
}
LMCH_ADDRESS = "https://data.mendeley.com/datasets/wj9rwkp9c2/1"  # it serves only browsers


def shipped(questionnaire: str) -> Path:
    return HERE / "pretrained" / f"{questionnaire}.safetensors"
