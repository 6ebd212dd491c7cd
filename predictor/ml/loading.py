"""What holds for a model of any questionnaire."""

from typing import Any

from predictor.clinical.questionnaires import RESEARCH
from predictor.clinical.retraining import Depth

from . import model_file
from .model import Model
from .research_model import ResearchModel

AnyModel = Model | ResearchModel


def load(content: bytes) -> AnyModel:
    with model_file.opened(content) as (arrays, metadata):
        return (ResearchModel if metadata["about"]["questionnaire"] in RESEARCH else Model).restore(arrays, metadata)


def lineage(base: AnyModel, depth: Depth) -> dict[str, Any]:
    """For the `about` of a model that is built on `base`, and whose memory has one more part."""
    only_calibrated = base.about.get("only_calibrated", []) + [len(base.seen)] * (depth is Depth.RECALIBRATE)
    return {"earlier": [*base.about["earlier"], base.about["trained_on"]], "only_calibrated": only_calibrated}
