"""What the rules say at once, before any model has run."""

from dataclasses import dataclass

from .ada import ada_score
from .answers import Answers
from .glycaemia import confirmation
from .terms import Confirmation, Glycaemia, Guideline, Path, Urgency
from .urgency import Facts, triggered, urgency_of


@dataclass(frozen=True, slots=True)
class Findings:
    path: Path
    rules: tuple[str, ...]  # codes of the urgency rules that apply, worst first
    ada_score: int | None = None
    glycaemia: Glycaemia | None = None
    confirmation: Confirmation | None = None
    raised_before: bool = False  # the record holds a test from the prediabetes limits up
    research: bool = False  # they are of the measurements on a research form, and of nothing else


def judge(answers: Answers, guideline: Guideline = Guideline.ADA) -> Findings:
    facts = Facts(answers, guideline)
    if (path := answers.path) is not Path.SCREENING:
        return Findings(path, triggered(facts))
    confirmed = confirmation(answers) if facts.diabetes_range else None
    return Findings(path, triggered(facts), ada_score(answers), facts.glycaemia, confirmed)


def urgency_despite_problems(valid: Answers, guideline: Guideline = Guideline.ADA) -> Urgency | None:
    """A refused or unfinished form can still call for care, but it can never reassure."""
    urgency = urgency_of(triggered(Facts(valid, guideline)))
    return urgency if urgency.rank >= Urgency.SOON.rank else None
