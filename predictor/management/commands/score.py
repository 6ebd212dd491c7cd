import csv
import os
import sys
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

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
from predictor.management.options import DataCommand

if TYPE_CHECKING:
    from predictor.ml.loading import AnyModel

CHUNK, PART = 1000, 250


class Command(DataCommand):
    help = "Score a CSV or Excel file and print CSV. Exits 1 if a row has a problem, 2 if the file cannot be read."

    def add_arguments(self, parser: ArgumentParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("file", type=Path)
        parser.add_argument("--model", type=Path, metavar="FILE", help="instead of the active model")
        parser.add_argument("--explain", action="store_true", help="add each person's three main reasons")
        parser.add_argument("--limits", choices=[g.value for g in Guideline], default="ada", help="for prediabetes")

    def handle(self, *args: Any, **options: Any) -> None:
        given = self.load_model(options) if options["model"] else None
        people = self.read_people(options["file"], options)
        for note in people.notes:
            self.note(note)
        model, questionnaire = given or self.load_model(options), people.questionnaire
        if questionnaire.research:
            self.note(f"Research only. {trained_on(model.about)} p_diabetes is the chance of {questionnaire.predicts}.")
        writer = csv.writer(self.stdout, lineterminator="\n")
        remaining, done, refused = iter(people), 0, 0
        doubtful: list[str] = []
        # torch lets go of the interpreter while it runs, so explanations gain from threads.
        pool = ThreadPoolExecutor(min(os.cpu_count() or 1, 4) if options["explain"] else 1)
        rows_of = partial(_rows, people, model=model, limits=Guideline(options["limits"]), explain=options["explain"])
        writer.writerow(["id", *COLUMNS, "problem"])
        while chunk := list(islice(remaining, CHUNK)):
            for rows in pool.map(rows_of, (chunk[i : i + PART] for i in range(0, len(chunk), PART))):
                writer.writerows(rows)
            done, refused = done + len(chunk), refused + sum(bool(person.checked.problems) for person in chunk)
            doubtful += [person.id for person in chunk if person.clinical.doubtful]
            if len(people) > CHUNK and self.stderr.isatty() and not self.stdout.isatty():
                self.note(f"{done:,} of {len(people):,}", ending="\r" if done < len(people) else "\n")
        if doubtful:
            self.note(f"Check the unit first in these rows, whose glucose may be in the other: {', '.join(doubtful)}")
        if refused:
            self.note(f"{refused:,} of {len(people):,} rows were not scored. Their problem column says why.")
            sys.exit(1)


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
