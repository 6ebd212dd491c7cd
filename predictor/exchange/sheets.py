"""Turns a CSV or Excel file into rows of text."""

import csv
import gzip
import io
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from datetime import date, datetime
from functools import partial, reduce
from itertools import islice, pairwise, zip_longest
from pathlib import Path

import charset_normalizer
from python_calamine import CalamineError, CalamineWorkbook

MOST_BYTES = 100_000_000
MOST_UNZIPPED, MOST_CELLS = 1_000_000_000, 150_000_000  # of a workbook
WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".xlsb", ".ods"}
SEPARATORS = ",;\t|"
LINES_ABOVE_HEADER = 50
FEWEST_HEADINGS = 3
LAST_CELL, ENCRYPTED = re.compile(r'<dimension ref="\w+:([A-Z]{1,3})(\d{1,7})"'), 1

Row = list[str]


class UnreadableFile(Exception):
    """The whole file cannot be used. The message says why, and what to do."""


def read_rows(path: Path, header_score: Callable[[Row], float], examples: list[str]) -> Iterator[tuple[int, Row]]:
    """The header, then each row under it, with its number as a spreadsheet shows it.

    The header is the early row with the best `header_score`. Looking for it also settles the
    separator or the sheet, which a title above the header would hide from a sniffer.
    """
    try:
        _check_size(path.stat().st_size)
        is_workbook = path.suffix.lower() in WORKBOOKS
        ways = _sheets(path) if is_workbook else _separators(path)
        headers = {name: _best_header(rows(), header_score) for name, rows in ways.items()}
        best = max(headers, key=lambda name: headers[name][0])
        score, line = headers[best]
        if not score:
            raise UnreadableFile(f"It has no header row with names such as {', '.join(examples)}.")
        if is_workbook and len(tables := [name for name in headers if headers[name][0] >= FEWEST_HEADINGS]) > 1:
            raise UnreadableFile(f"More than one sheet holds people: {', '.join(tables)}. Save each as its own file.")
        rows = enumerate(ways[best](), 1)
        yield line + 1, _header([row for _, row in islice(rows, line + 1)], header_score)
        yield from rows
    except (CalamineError, csv.Error, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise UnreadableFile(f"It is damaged, or is not a spreadsheet: {error}.") from error
    except OSError as error:
        raise UnreadableFile(f"{error.strerror}.") from error


def heads(row: Row, below: Row) -> bool:
    """Unlike the labels of a title block or a footer, a header has no colons or numbers, and has data under it."""
    labels = any(cell.strip().endswith(":") or cell[:1].isdecimal() for cell in row)
    return not labels and any(cell[:1].isdecimal() for cell in below)


def two_tables(line: int) -> UnreadableFile:
    return UnreadableFile(f"Row {line:,} starts a second table, with other columns. Save each as its own file.")


def _header(top: list[Row], header_score: Callable[[Row], float]) -> Row:
    """The last of these rows. A heading that is merged over two rows has its words in the upper one."""
    *above, header = top
    if any(header_score(row) >= FEWEST_HEADINGS and heads(row, below) for row, below in pairwise(above)):
        raise two_tables(len(top))
    upper = [cell if header_score([cell]) >= 1 else "" for cell in (above[-1] if above else [])]
    return [cell if cell.strip() else over for cell, over in zip_longest(header, upper[: len(header)], fillvalue="")]


def _check_size(size: int) -> None:
    if size > MOST_BYTES:
        raise UnreadableFile(f"It is over the limit of {MOST_BYTES // 1_000_000} MB. Split it.")


def _best_header(rows: Iterator[Row], header_score: Callable[[Row], float]) -> tuple[float, int]:
    """Its score and its line."""
    scores = [header_score(row) for row in islice(rows, LINES_ABOVE_HEADER)] or [0]
    return max(scores), scores.index(max(scores))


def _separators(path: Path) -> dict[str, Callable[[], Iterator[Row]]]:
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        content = file.read(MOST_BYTES + 1)
    _check_size(len(content))
    decoded = charset_normalizer.from_bytes(content, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if decoded is None:
        raise UnreadableFile("It is not text in UTF-8, UTF-16 or Windows-1252. Save it as CSV UTF-8.")
    text = str(decoded)
    return {separator: partial(_split, text, separator) for separator in SEPARATORS}


def _split(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = 0
    for row in reader:
        # A cell may hold a line break, but one that holds whole rows has swallowed people.
        if reader.line_num > line + 1 and any(cell.count(separator) >= 4 and "\n" in cell for cell in row):
            _refuse_open_quote(text, separator, line + 1)
        line = reader.line_num
        yield row


def _refuse_open_quote(text: str, separator: str, line: int) -> None:
    rest = io.StringIO(text, newline="").readlines()[line - 1 :]
    try:
        next(csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error as error:
        raise UnreadableFile(f"Line {line} opens a quotation mark that is not closed.") from error


def _check_extent(path: Path) -> None:
    """A small workbook can unzip to a huge one, and one stray cell makes the reader lay out every cell before it."""
    with zipfile.ZipFile(path) as workbook:
        if sum(part.file_size for part in workbook.infolist()) > MOST_UNZIPPED:
            raise UnreadableFile(f"It unzips to over {MOST_UNZIPPED // 1_000_000:,} MB. Split it.")
        for part in workbook.infolist():
            if part.filename.startswith("xl/worksheets/") and not part.flag_bits & ENCRYPTED:
                with workbook.open(part) as sheet:
                    last = LAST_CELL.search(sheet.read(4000).decode("latin-1"))
                if last and int(last[2]) * reduce(lambda n, c: n * 26 + ord(c) - 64, last[1], 0) > MOST_CELLS:
                    raise UnreadableFile(
                        f"A sheet reaches cell {last[1]}{last[2]}. Delete the stray cells, or split it."
                    )


def _sheets(path: Path) -> dict[str, Callable[[], Iterator[Row]]]:
    if zipfile.is_zipfile(path):
        _check_extent(path)
    workbook = CalamineWorkbook.from_path(path)

    def cells_of(name: str) -> Callable[[], Iterator[Row]]:
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        return lambda: ([_as_text(cell) for cell in row] for row in (sheet.iter_rows() if sheet.height else ()))

    return {name: cells_of(name) for name in workbook.sheet_names}


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        text = f"{cell:.15g}"
        # A number cell is never "1.200" for 1200, whatever the text cells around it do.
        return text + "0" if len(text.partition(".")[2]) == 3 else text
    if isinstance(cell, datetime):
        cell = cell.date()
    return cell.isoformat() if isinstance(cell, date) else str(cell)
