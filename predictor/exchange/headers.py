"""Matches a file's column headings to the catalogue."""

import re
from dataclasses import dataclass

from anyascii import anyascii

from predictor.clinical.catalogue import AGE, DATE_OF_BIRTH, GLUCOSES, SCREENING, TESTS
from predictor.clinical.reading import PLAIN

from .sheets import Row, UnreadableFile

ID = "id"
SOUNDS_LIKE_A_TEST = re.compile("gluc|bloodsugar|a1c|ogtt|ketone|^(fpg|fbg|fbs|rbg|rbs)")


def _key(heading: str) -> str:
    """`Weight (kg)`, `weight_kg` and `WeightKg` have one key."""
    return re.sub(r"[^a-z0-9]", "", anyascii(heading.replace("%", "percent").replace("μ", "u")).lower())


def _known_headings() -> tuple[dict[str, str], dict[str, list[str]]]:
    columns = {"id": ID, "dob": DATE_OF_BIRTH, "birthdate": DATE_OF_BIRTH, "dateofbirth": DATE_OF_BIRTH}
    columns |= {"gender": "sex", "weightlbs": "weight_lb", "a1cpercent": "hba1c_percent"}
    vague: dict[str, list[str]] = {}
    for column, (field, unit) in SCREENING.columns.items():
        for name in (field.stem, field.label):
            columns[_key(name + (unit.suffix if unit else ""))] = column
            if len(field.units) == 1:
                columns[_key(name)] = column
        if len(field.units) > 1:
            for key in {_key(field.stem), _key(field.label)}:
                vague.setdefault(key, []).append(column)
        if unit and field.name in GLUCOSES:
            for name in ("glucose", "bloodglucose", "bloodsugar"):
                for key in (name, _key(name + unit.suffix)):
                    vague.setdefault(key, []).append(column)
    return columns, vague


COLUMNS, VAGUE = _known_headings()


@dataclass(frozen=True)
class Header:
    positions: dict[str, int]  # catalogue columns, and `id`
    ignored: dict[str, int]
    width: int


def header_score(row: Row) -> int:
    return sum(key in COLUMNS or key in VAGUE for key in (_key(cell[:80]) for cell in row))


def refuse_unread_tests(header: Header, rows: list[Row]) -> None:
    """Ignoring a column of blood results could call someone well who is not."""
    for heading, position in header.ignored.items():
        if SOUNDS_LIKE_A_TEST.search(_key(heading)) and any(PLAIN.fullmatch(row[position].strip()) for row in rows):
            raise UnreadableFile(
                f"The column “{heading}” seems to hold blood results. Rename it to one of {', '.join(TESTS)} or "
                "ketones_mmol_l, with the right unit, or remove it."
            )


def read_header(row: Row) -> Header:
    positions: dict[str, int] = {}
    ignored: dict[str, int] = {}
    for position, heading in enumerate(cell.strip() for cell in row):
        key = _key(heading)
        if key in VAGUE:
            options = " or ".join(VAGUE[key])
            raise UnreadableFile(f"What does the column “{heading}” hold? Rename it to {options}.")
        if key not in COLUMNS:
            ignored |= {heading: position} if heading else {}
        elif positions.setdefault(COLUMNS[key], position) != position:
            raise UnreadableFile(f"Two columns hold {COLUMNS[key]}. Remove one of them.")

    present = {SCREENING.columns[column][0].name for column in positions if column in SCREENING.columns}
    present |= {AGE} if DATE_OF_BIRTH in positions else set()
    if missing := [field.name for field in SCREENING.required if field.name not in present]:
        unknown = f" These columns were not recognised: {', '.join(ignored)}." if ignored else ""
        raise UnreadableFile(f"It has no column for {', '.join(missing)}.{unknown}")
    return Header(positions, ignored, len(row))
