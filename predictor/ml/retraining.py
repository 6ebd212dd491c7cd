"""Makes a candidate, from any mix of data and at any depth."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from predictor.clinical.fields import Questionnaire
from predictor.clinical.retraining import OFFERS, Depth

from . import adapting, nhanes_files, research_training, training
from .adapting import OwnData
from .bench import Trial
from .cohort import Cohort, without_copies
from .labelled import Labelled
from .loading import AnyModel
from .model import Model
from .progress import Progress
from .research_model import ResearchModel


@dataclass(frozen=True)
class Plan:
    questionnaire: Questionnaire
    depth: Depth
    recipe: str
    seed: int
    clinic: OwnData | None = None
    file: Labelled | None = None
    public: Path | None = None  # the folder of data sets
    cycles: Sequence[int] = tuple(nhanes_files.CYCLES)


def make(plan: Plan, active: AnyModel, progress: Progress) -> tuple[AnyModel, Trial | None]:
    """The trial has its scores on the user's own rows, where it was measured on those."""
    if plan.public:
        progress.part(0, 0.12, "Reading the public data")
        progress = replace(progress, start=progress.at(0.12))
    return _screening(plan, active, progress) if isinstance(active, Model) else _research(plan, active, progress)


def _screening(plan: Plan, active: Model, progress: Progress) -> tuple[Model, Trial | None]:
    public, own = [], [one for one in (plan.clinic, plan.file) if one]
    sources, clinic = [one.source for one in own], plan.clinic or OwnData("", [], [])
    filed = without_copies(plan.file.subjects if plan.file else [], clinic.subjects)
    subjects = clinic.subjects + filed
    if plan.public:
        from . import nhanes

        public = without_copies(nhanes.load(plan.public, plan.cycles), subjects)
        sources.insert(0, nhanes_files.describe(plan.cycles))
    source, cohort = " and ".join(filter(None, [", ".join(sources[:-1]), sources[-1]])), Cohort(subjects)
    if public and min(cohort.distinct) < OFFERS[Depth.RECALIBRATE].fewest:  # too few to calibrate by
        model = training.train([*public, *cohort.subjects], source, plan.recipe, plan.seed, progress)
        return replace(model, about=model.about | {"read_at": clinic.read_at}) if plan.clinic else model, None
    base = training.shipped() if plan.depth is Depth.AFRESH else active
    screened = clinic.screened + [one.answers for one in Cohort(filed).subjects if one.weight]
    data = OwnData(source, subjects, screened, clinic.read_at)
    return adapting.adapt(plan.depth, base, data, public, plan.recipe, plan.seed, progress)


def _research(plan: Plan, active: ResearchModel, progress: Progress) -> tuple[ResearchModel, Trial | None]:
    from . import public_data

    public = public_data.load(plan.questionnaire, plan.public, plan.cycles) if plan.public else None
    if plan.file and (own := plan.file.data):
        base = None if plan.depth is Depth.AFRESH else active
        recipe = base.about["recipe"] if base else plan.recipe
        return research_training.train(own, recipe, plan.seed, progress, plan.depth, base, public)
    assert public
    return research_training.train(public, plan.recipe, plan.seed, progress)[0], None
