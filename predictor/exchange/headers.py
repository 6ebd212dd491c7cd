"""Matches a file's column headings to a questionnaire."""

import re
from dataclasses import dataclass

from anyascii import anyascii

from predictor.clinical.catalogue import DATE_OF_BIRTH, GLUCOSES, SCREENING, TESTS
from predictor.clinical.crossover import rules_only
from predictor.clinical.fields import Questionnaire
from predictor.clinical.reading import PLAIN

from .sheets import Row, UnreadableFile

ID = "id"
SOUNDS_LIKE_A_TEST = re.compile("gluc|bloodsugar|a1c|ogtt|ketone|^sugar($|level)|^(fpg|fbg|fbs|rbg|rbs)")
OTHER_NAMES = {"gender": "sex", "weightlbs": "weight_lb", "a1cpercent": "hba1c_percent"}


def _key(heading: str) -> str:
    """`Weight (kg)`, `weight_kg` and `WeightKg` have one key."""
    return re.sub(r"[^a-z0-9]", "", anyascii(heading.replace("%", "percent").replace("μ", "u")).lower())


@dataclass(frozen=True)
class Header:
    positions: dict[str, int]  # the questionnaire's columns and labels, and `id`
    ignored: dict[str, int]
    width: int


class Headings:
    """The headings that one questionnaire knows."""

    def __init__(self, questionnaire: Questionnaire) -> None:
        self.questionnaire = questionnaire
        self.columns = {_key(name): name for name in (ID, *(label.column for label in questionnaire.labels))}
        self.columns |= {key: column for key, column in OTHER_NAMES.items() if column in questionnaire.columns}
        if questionnaire.age:
            self.columns |= dict.fromkeys(("dob", "birthdate", "dateofbirth"), DATE_OF_BIRTH)
        self.vague: dict[str, list[str]] = {}
        for column, (field, unit) in (rules_only(questionnaire) | questionnaire.columns).items():
            names = (field.stem, field.label, *field.aliases)
            if field.stands_for:
                self.columns[_key(SCREENING.by_name[field.stands_for].stem + (unit.suffix if unit else ""))] = column
            self.columns |= {_key(name + (unit.suffix if unit else "")): column for name in names}
            if len(field.units) == 1 or (field.bare and column == field.name):
                # A published name has its file's unit. Our own label has none.
                self.columns |= {_key(name): column for name in names if len(field.units) < 2 or name != field.label}
                self.columns[_key(column)] = column
            if len(field.units) > 1:
                for key in {_key(field.stem), _key(field.label)}:
                    self.vague.setdefault(key, []).append(column)
            if unit and field.name in GLUCOSES:
                for name in ("glucose", "bloodglucose", "bloodsugar"):
                    for key in (name, _key(name + unit.suffix)):
                        self.vague.setdefault(key, []).append(column)
        self.dropped = {_key(name) for name in questionnaire.dropped}

    def score(self, row: Row) -> int:
        return sum(key in self.columns or key in self.vague for key in (_key(cell[:80]) for cell in row))

    def read(self, row: Row) -> Header:
        positions: dict[str, int] = {}
        ignored: dict[str, int] = {}
        question = ""
        for position, heading in enumerate(cell.strip() for cell in row):
            if (key := _key(heading)) in self.columns:
                if positions.setdefault(self.columns[key], position) != position:
                    raise UnreadableFile(f"Two columns hold {self.columns[key]}. Remove one of them.")
            elif key in self.vague:
                options = " or ".join(self.vague[key])
                question = question or f"What does the column “{heading}” hold? Rename it to {options}."
            elif heading and key not in self.dropped:
                ignored[heading] = position

        known = self.questionnaire.columns
        present = {known[column][0].name for column in positions if column in known}
        present |= {age.name} if (age := self.questionnaire.age) and DATE_OF_BIRTH in positions else set()
        missing = [field.name for field in self.questionnaire.required if field.name not in present]
        inputs = [field.name for field in self.questionnaire.inputs]
        if len(present.intersection(inputs)) < self.questionnaire.fewest_answers:
            missing = [name for name in inputs if name not in present]
        elif question:  # not before that, which is how a file for another questionnaire looks
            raise UnreadableFile(question)
        if missing:
            unknown = f" These columns were not recognised: {', '.join(ignored)}." if ignored else ""
            raise UnreadableFile(
                f"It has no column for {', '.join(missing)}, in the {self.questionnaire.name} questionnaire.{unknown}"
            )
        return Header(positions, ignored, len(row))

    def refuse_unread_tests(self, header: Header, rows: list[Row]) -> None:
        """Ignoring a column of blood results could call someone well who is not."""
        for heading, position in header.ignored.items():
            if SOUNDS_LIKE_A_TEST.search(_key(heading)) and any(PLAIN.fullmatch(row[position].strip()) for row in rows):
                raise UnreadableFile(
                    f"The column “{heading}” seems to hold blood results. Rename it to one of {', '.join(TESTS)} or "
                    "ketones_mmol_l, with the right unit, or remove it."
                )
