"""Opens any model file."""

from predictor.clinical.questionnaires import RESEARCH

from . import model_file
from .model import Model
from .research_model import ResearchModel

AnyModel = Model | ResearchModel


def load(content: bytes) -> AnyModel:
    with model_file.opened(content) as (arrays, metadata):
        return (ResearchModel if metadata["about"]["questionnaire"] in RESEARCH else Model).restore(arrays, metadata)
