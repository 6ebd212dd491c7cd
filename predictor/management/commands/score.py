import csv
import gc
import io
import sys
from argparse import ArgumentParser
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from predictor.clinical.answers import Answers
from predictor.clinical.crossover import judge_measurements
from predictor.clinical.findings import Findings, judge
from predictor.clinical.history import History
from predictor.clinical.outcome import COLUMNS, Outcome
from predictor.clinical.questionnaires import trained_on
from predictor.clinical.reports import urgency_of_refused
from predictor.clinical.terms import Guideline
from predictor.exchange.formulas import defused
from predictor.exchange.people import PeopleFile, Person
from predictor.management.cores import on_every_core
from predictor.management.options import DataCommand

if TYPE_CHECKING:
    from predictor.ml.loading import AnyModel

CHUNK = 500


class Part(NamedTuple):
    text: str
    refused: int
    doubtful: list[str]


class Command(DataCommand):
    help = "Score a CSV or Excel file and print CSV. Exits 1 if a row has a problem, 2 if the file cannot be read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path)
        parser.add_argument("--model", type=Path, metavar="FILE", help="instead of the active model")
        parser.add_argument("--explain", action="store_true", help="add each person's three main reasons")
        parser.add_argument("--limits", choices=[g.value for g in Guideline], default="ada", help="for prediabetes")

    def handle(self, *args: Any, **options: Any) -> None:
        gc.set_threshold(100_000)  # little here is cyclic, and a large file is a great many objects to go through
        given = self.load_model(options) if options["model"] else None
        people = self.read_people(options["file"], options)
        for note in people.notes:
            self.note(note)
        model, questionnaire = given or self.load_model(options), people.questionnaire
        if questionnaire.research:
            self.note(f"Research only. {trained_on(model.about)} p_diabetes is the chance of {questionnaire.predicts}.")
        score = partial(_score, people, model, Guideline(options["limits"]), options["explain"])
        done, refused = 0, 0
        doubtful: list[str] = []
        self.stdout.write(_as_csv([["id", *COLUMNS, "problem"]]))
        for part in on_every_core(score, range(0, len(people), CHUNK)):
            self.stdout.write(part.text)
            done, refused = min(done + CHUNK, len(people)), refused + part.refused
            doubtful += part.doubtful
            if len(people) > CHUNK and self.stderr.isatty() and not self.stdout.isatty():
                self.note(f"{done:,} of {len(people):,}", ending="\r" if done < len(people) else "\n")
        if doubtful:
            self.note(f"Check the unit first in these rows, whose glucose may be in the other: {', '.join(doubtful)}")
        if refused:
            self.note(f"{refused:,} of {len(people):,} rows were not scored. Their problem column says why.")
            sys.exit(1)


def _score(file: PeopleFile, model: AnyModel, limits: Guideline, explain: bool, start: int) -> Part:
    people = file.some(start, CHUNK)
    refused = sum(bool(person.checked.problems) for person in people)
    doubtful = [person.id for person in people if person.clinical.doubtful]
    return Part(_as_csv(_rows(file, people, model, limits, explain)), refused, doubtful)


def _as_csv(rows: list[list[object]]) -> str:
    csv.writer(text := io.StringIO(), lineterminator="\n").writerows(rows)
    return text.getvalue()


def _case(file: PeopleFile, person: Person, limits: Guideline) -> tuple[Answers, Findings]:
    if person.dated:
        review = History([], file.now).review(person.checked.answers, limits)
        return review.answers, review.findings
    by_the_rules = judge_measurements if file.questionnaire.research else judge
    return person.checked.answers, by_the_rules(person.clinical, limits)


def _rows(
    file: PeopleFile, people: list[Person], model: AnyModel, limits: Guideline, explain: bool
) -> list[list[object]]:
    cases = [_case(file, person, limits) for person in people if not person.checked.problems]
    outcomes = map(Outcome, (findings for _, findings in cases), model.predict(cases, explain=explain), strict=True)
    rows: list[list[object]] = []
    for person in people:
        if problems := person.checked.problems:
            columns = dict.fromkeys(COLUMNS) | {"urgency": urgency_of_refused(person.clinical, {}, file.now, limits)}
        else:
            columns = next(outcomes).columns()
        cells = (f"{value:.5f}" if isinstance(value, float) else value for value in columns.values())
        rows.append([defused(person.id), *cells, " ".join(map(str, problems))])
    return rows
