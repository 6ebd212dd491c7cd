"""Matches a file's column headings to a questionnaire."""

import re

from anyascii import anyascii

from predictor.clinical.catalogue import AGE, DATE_OF_BIRTH, GLUCOSES, SCREENING
from predictor.clinical.crossover import rules_only
from predictor.clinical.fields import Questionnaire
from predictor.clinical.outcome import COLUMNS
from predictor.clinical.reading import PLAIN
from predictor.clinical.reports import DATE_COLUMN, MARKS, MEASURED_ON

from .sheets import Row

ID = "id"
PRESSURE, PRESSURE_DATE = "blood_pressure", "blood_pressure_date"  # both numbers in one cell, as 120/80
FOLLOW_UP = ("clinic", "step", "step_urgency", "due")
ABOUT_A_REJECT = ("row", "problem", "urgency")
IGNORED = "ignored"  # a heading that starts with this is left out with no question
SOUNDS_LIKE_A_TEST = re.compile(
    "gluc(?!agon|ocort|osamine)|bloodsugar|a1c|glycated|glycosylated|glycoh|ogtt|ketone|hydroxybutyrate|^sugar($|level)|^(fpg|fbg|fbs|rbg|rbs|glu$)"
)

# The headings of a file that has a row for each test.
NAMES_A_TEST = re.compile("(lab)?(test|analyte|component|observation|investigation|parameter)(name|description|type)?")
RESULT = re.compile("(lab|test|numeric|observation|observed|result)?(results?|values?|reading)")
UNITS = ("unit", "units", "uom")

OTHER_UNITS = {"u_l": "iul", "bpm": "min permin beatsmin", "lb": "lbs pounds", "kg": "kgs kilograms", "in": "inches"}
OTHER_NAMES = {"sex": "gender", "hba1c_percent": "a1cpercent"}
IN_CLINIC_LISTS = {
    "systolic_mmhg": "sbp sbpmmhg systolicbp bpsystolicmmhg bpsystolic systolicbpmmhg "
    "systolicbloodpressure systolicbloodpressuremmhg",
    "diastolic_mmhg": "dbp dbpmmhg diastolicbp bpdiastolicmmhg bpdiastolic diastolicbpmmhg "
    "diastolicbloodpressure diastolicbloodpressuremmhg",
    "pulse_bpm": "heartrate heartratebpm heartratemin",
    PRESSURE: "bp bpmmhg bloodpressure bloodpressuremmhg",
    PRESSURE_DATE: "bpdate bloodpressuredate",
    "hba1c_date": "a1cdate",
    MEASURED_ON: "measuredon date datemeasured measured measurementdate testdate dateoftest sampledate collected "
    "collectiondate datecollected resultdate visitdate dateofvisit",
    MARKS: MARKS,
}
# Who a row is about. Only an import reads these.
DETAILS = {
    "record_number": "recordnumber recordno record mrn medicalrecordnumber patientid patientnumber patientno "
    "nhsnumber nhsno hospitalnumber hospitalno chartnumber",
    "name": "name fullname patient patientname",
    "first_name": "firstname firstnames forename forenames givenname givennames",
    "last_name": "lastname surname familyname",
    "phone": "phone phonenumber phoneno telephone telephonenumber tel mobile mobilenumber mobilephone cell cellphone",
    "email": "email emailaddress",
    "language": "language",
    "opted_out": "optedout",
    "ended": "ended",
}


def key_of(heading: str) -> str:
    """`Weight (kg)`, `weight_kg` and `WeightKg` have one key."""
    return re.sub(r"[^a-z0-9]", "", anyascii(heading[:80].replace("%", "percent").replace("μ", "u")).lower())


def _keys(names: dict[str, str]) -> dict[str, str]:
    return {key: column for column, keys in names.items() for key in keys.split()}


class Headings:
    """The headings that one questionnaire knows."""

    def __init__(self, questionnaire: Questionnaire, importing: bool = False) -> None:
        self.questionnaire, self.importing = questionnaire, importing
        self.columns = {key_of(name): name for name in (ID, *(label.column for label in questionnaire.labels))}
        self.columns |= {key: column for key, column in _keys(OTHER_NAMES).items() if column in questionnaire.columns}
        if questionnaire.age:
            self.columns |= dict.fromkeys(("dob", "birthdate", "dateofbirth"), DATE_OF_BIRTH)
        self.vague: dict[str, list[str]] = {}
        for column, (field, unit) in (rules_only(questionnaire) | questionnaire.columns).items():
            names = (field.stem, field.label, *field.aliases)
            if field.stands_for:
                self.columns[key_of(SCREENING.by_name[field.stands_for].stem + (unit.suffix if unit else ""))] = column
            self.columns |= {key_of(name + (unit.suffix if unit else "")): column for name in names}
            spellings = OTHER_UNITS.get(unit.suffix, "").split() if unit else ()
            self.columns |= {key_of(name + spelled): column for name in names for spelled in spellings}
            if len(field.units) == 1 or (field.bare and column == field.name):
                # A published name has its file's unit. Our own label has none.
                self.columns |= {key_of(n): column for n in names if len(field.units) < 2 or n != field.label}
                self.columns[key_of(column)] = column
            if len(field.units) > 1:
                for key in {key_of(field.stem), key_of(field.label)}:
                    self.vague.setdefault(key, []).append(column)
            if unit and field.name in GLUCOSES:
                for name in ("glucose", "bloodglucose", "bloodsugar"):
                    for key in (name, key_of(name + unit.suffix)):
                        self.vague.setdefault(key, []).append(column)
        self.vague["ketones"] = [self.columns.pop("ketones")]  # they may be from urine
        self._dropped = {key_of(name) for name in questionnaire.dropped}
        if importing:
            self._dropped |= set(map(key_of, (*COLUMNS, *FOLLOW_UP, *ABOUT_A_REJECT)))  # we wrote those
        if not questionnaire.research:
            self.columns |= _keys(IN_CLINIC_LISTS | DETAILS if importing else IN_CLINIC_LISTS)
            for name, column in DATE_COLUMN.items():
                for word in (SCREENING.by_name[name].stem, SCREENING.by_name[name].label):
                    self.columns |= dict.fromkeys(map(key_of, (f"{word} date", f"date of {word}")), column)

    def drops(self, key: str) -> bool:
        return key in self._dropped or key.startswith(IGNORED)

    def knows(self, heading: str) -> bool:
        return (key := key_of(heading)) in self.columns or key in self.vague

    def measures(self, name: str) -> list[str]:
        """The columns that it may mean, if it names a measurement."""
        if (key := key_of(name)) in self.vague:
            return self.vague[key]
        field, unit = SCREENING.columns.get(self.columns.get(key, ""), (None, None))
        return [field.column(one) for one in field.units] if field and unit and field.name != AGE else []

    def score(self, row: Row) -> float:
        """How much like a header it is. Someone's number beside a blood test is enough to make a table.

        An import can be told what its columns hold, so there the fullest row serves if none is known.
        """
        keys = {key_of(cell) for cell in row if self.knows(cell)}
        holds = {self.columns.get(key, key) for key in keys}
        results = any(map(SOUNDS_LIKE_A_TEST.search, keys)) and not holds.isdisjoint((ID, *DETAILS))
        by_rows = sum(key in UNITS or bool(RESULT.fullmatch(key)) for key in map(key_of, row)) if keys else 0
        unlike = any(PLAIN.fullmatch(cell) or cell.endswith(":") for cell in row)  # data, or a title block
        found = (len(holds) + results + by_rows) / (2 if unlike else 1)
        filled = sum(bool(cell.strip()) for cell in row)
        return found or (0.5 - 0.5 / filled if self.importing and filled else 0)
