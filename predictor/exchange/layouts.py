"""Files whose cells say what a number is: those with a row for each test, or a column of units."""

from collections.abc import Callable

from .headers import SOUNDS_LIKE_A_TEST, Headings, key_of
from .sheets import Row, UnreadableFile

RESULTS = {"result", "value", "resultvalue", "testresult", "numericresult", "numericvalue", "reading"}
UNITS = ("unit", "units", "uom")
MOST_NAMES, MOST_CELLS, LONGEST_NAME = 200, 50_000_000, 80


def widen(header: Row, rows: list[Row], known: Headings) -> None:
    """Gives each test and unit a column of its own, in place, as if the file had come like that."""
    keys = list(map(key_of, header))
    for place, key in enumerate(keys):
        names = _names_of_tests(header, rows, known) if key in RESULTS else None
        if names is None and key not in known.vague and (key in known.columns or not SOUNDS_LIKE_A_TEST.search(key)):
            continue
        own = {f"{start}{word}" for word in UNITS for start in (key, *(("",) if names is not None else ()))}
        beside = (n for n, other in enumerate(keys) if other in own or (other in UNITS and n == place + 1))
        if (units := next(beside, None)) is not None or names is not None:
            _spread(header, rows, place, _heading_of(header[place], names, units), known)


def _names_of_tests(header: Row, rows: list[Row], known: Headings) -> int | None:
    def tests_in(place: int) -> int:
        cells = {row[place] for row in rows}
        short = (cell for cell in cells if len(cell) <= LONGEST_NAME and cell.isprintable())
        return sum(bool(SOUNDS_LIKE_A_TEST.search(key_of(cell))) or known.knows(cell) for cell in short)

    found = {place: tests_in(place) for place, heading in enumerate(header) if heading and not known.knows(heading)}
    return max(found, key=found.__getitem__) if any(found.values()) else None


def _heading_of(heading: str, names: int | None, units: int | None) -> Callable[[Row], str]:
    def heading_of(row: Row) -> str:
        name = heading if names is None else row[names][:LONGEST_NAME]
        return f"{name} ({row[units]})" if units is not None and row[units] else name

    return heading_of


def _spread(header: Row, rows: list[Row], place: int, heading_of: Callable[[Row], str], known: Headings) -> None:
    """Two spellings of one test share a column."""
    names = dict.fromkeys(heading_of(row) for row in rows if row[place])
    holds = {name: known.columns.get(key_of(name), key_of(name)) for name in names}
    headings = {one: name for name, one in reversed(holds.items())}
    if len(headings) > MOST_NAMES or len(headings) * len(rows) > MOST_CELLS:
        raise UnreadableFile(
            f"The column “{header[place]}” holds {len(headings):,} kinds of result. Keep the ones you need."
        )
    width, places = len(header), {one: n for n, one in enumerate(headings)}
    for row in rows:
        added = [""] * len(headings)
        if row[place]:
            added[places[holds[heading_of(row)]]] = row[place]
        row[place], row[width:width] = "", added
    header[place], header[width:] = "", headings.values()
