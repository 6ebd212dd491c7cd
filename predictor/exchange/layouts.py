"""Files whose cells say what a number is: those with a row for each test, or a column of units."""

import re
from collections import Counter
from collections.abc import Callable

from predictor.clinical.catalogue import SCREENING
from predictor.clinical.fields import Topic

from .conventions import A_DATE
from .headers import ID, NAMES_A_TEST, RESULT, SOUNDS_LIKE_A_TEST, UNITS, Headings, key_of
from .sheets import Row, UnreadableFile

A_NUMBER = re.compile(r"[<>≤≥= ]*[.,]?\d|(hi|lo)$", re.IGNORECASE)
NO_NAME = "A result with no test's name"
TAKEN_TOGETHER = {
    column for column, (field, _) in SCREENING.columns.items() if field.topic in (Topic.BODY, Topic.VITALS)
}
MOST_NAMES, MOST_CELLS, LONGEST_NAME = 200, 50_000_000, 80


def widen(header: Row, rows: list[Row], known: Headings) -> list[int]:
    """Gives each test and unit a column of its own, in place. Gives back the rows that are left, by their index."""
    keys, width = list(map(key_of, header)), len(header)
    names, results = _names_and_results(header, rows, known) or (None, None)
    for place, key in enumerate(keys):
        if place == results or key in known.vague or (key not in known.columns and SOUNDS_LIKE_A_TEST.search(key)):
            own = {start + word for word in UNITS for start in (key, "" if place == results else key)}
            units = next(
                (n for n, other in enumerate(keys) if other in own or (other in UNITS and n == place + 1)), None
            )
            if place == results or units is not None:
                _spread(
                    header, rows, place, _heading_of(header[place], names if place == results else None, units), known
                )
    if results is None or {ID, "record_number"}.isdisjoint(map(known.columns.get, keys)) or not known.importing:
        return list(range(len(rows)))
    return _join(header, rows, width, known)


def _names_and_results(header: Row, rows: list[Row], known: Headings) -> tuple[int, int] | None:
    keys = {place: key_of(heading) for place, heading in enumerate(header) if heading and not known.knows(heading)}
    after_names = [place + 1 for place, key in keys.items() if NAMES_A_TEST.fullmatch(key) and place + 1 in keys]
    for results in (*(place for place, key in keys.items() if RESULT.fullmatch(key)), *after_names):
        filled = [row for row in rows if row[results]]
        numbers = sum(bool(A_NUMBER.match(row[results])) and not A_DATE.search(row[results]) for row in filled)
        if not numbers or 4 * numbers < len(filled):
            continue
        found = []
        for place in keys.keys() - {results}:
            cells = Counter(row[place] for row in filled)
            tests = [n for cell, n in cells.items() if known.measures(cell) or SOUNDS_LIKE_A_TEST.search(key_of(cell))]
            if tests and ((named := bool(NAMES_A_TEST.fullmatch(keys[place]))) or 10 * cells[""] <= len(filled)):
                found.append((named, sum(tests), len(tests), place))
        if found:
            return max(found)[-1], results
    return None


def _heading_of(heading: str, names: int | None, units: int | None) -> Callable[[Row], str]:
    def heading_of(row: Row) -> str:
        name = heading if names is None else row[names][:LONGEST_NAME] or NO_NAME
        return f"{name} ({row[units]})" if units is not None and row[units] else name

    return heading_of


def _spread(header: Row, rows: list[Row], place: int, heading_of: Callable[[Row], str], known: Headings) -> None:
    """Two spellings of one test share a column."""
    names = dict.fromkeys(heading_of(row) for row in rows if row[place])
    holds = {name: known.columns.get(key_of(name), key_of(name)) for name in names}
    headings = {one: name for name, one in reversed(holds.items())}
    if len(headings) > MOST_NAMES or len(headings) * len(rows) > MOST_CELLS:
        kinds = f"{len(headings):,} kinds of result"
        raise UnreadableFile(f"The column “{header[place]}” holds {kinds}. Keep the ones that you need.")
    width, places = len(header), {one: n for n, one in enumerate(headings)}
    for row in rows:
        added = [""] * len(headings)
        if row[place]:
            added[places[holds[heading_of(row)]]] = row[place]
        row[place], row[width:width] = "", added
    header[place], header[width:] = "", headings.values()


def _join(header: Row, rows: list[Row], width: int, known: Headings) -> list[int]:
    """Two pressures, or a height and a weight, are judged together. Their rows must agree on who and when."""
    together = [n for n in range(width, len(header)) if known.columns.get(key_of(header[n])) in TAKEN_TOGETHER]
    alike = [n for n in range(width) if known.knows(header[n]) or any(A_DATE.search(row[n]) for row in rows[:100])]
    numbers = [n for n in alike if known.columns.get(key_of(header[n])) in (ID, "record_number")]
    first: dict[tuple[str, ...], Row] = {}
    left = []
    for index, row in enumerate(rows):
        if (place := next((n for n in together if row[n]), None)) and any(row[n] for n in numbers):
            key = tuple(row[n] for n in alike)
            if key in first and not first[key][place] and not any(row[len(header) :]):
                first[key][place] = row[place]
                continue
            first[key] = row
        left.append(index)
    return left
