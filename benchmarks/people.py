import random

from predictor.ml import nhanes
from tests.people import DATASETS


def real_people(count):
    """Typed answers of undiagnosed adults from NHANES 2013-2016, drawn with a fixed seed."""
    subjects = [s for s in nhanes.load(DATASETS, [2013, 2015]) if s.answers.path == "screening"]
    drawn = random.Random(1).choices(subjects, k=count)
    return [{name: value.typed for name, value in subject.answers.items()} for subject in drawn]
