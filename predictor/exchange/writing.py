"""Writes rows as CSV or as an Excel workbook, a piece at a time, so that a download starts at once and stays small."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from datetime import date
from functools import lru_cache
from itertools import chain, islice
from typing import Any
from xml.sax.saxutils import escape

from .conventions import DAY_ZERO
from .formulas import defused, restored

ROWS_TO_A_PIECE = 500
MOST_SHEET_ROWS = 1_048_576
TYPES = {"csv": "text/csv; charset=utf-8", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


class Digits(str):
    """A number that a CSV keeps as it was typed, such as 7.0."""

    __slots__ = ()


Cell = str | int | float | date | None
Rows = Iterable[list[Cell]]


def write(kind: str, headings: Sequence[str], rows: Rows, as_text: Collection[str]) -> Iterator[bytes]:
    """The columns `as_text` hold what people typed. It is never run as a formula, and keeps its leading zeros."""
    return (_workbook if kind == "xlsx" else _csv)(headings, rows, as_text)


def _pieces(rows: Rows) -> Iterator[list[list[Cell]]]:
    remaining = iter(rows)
    return iter(lambda: list(islice(remaining, ROWS_TO_A_PIECE)), [])


def _csv(headings: Sequence[str], rows: Rows, as_text: Collection[str]) -> Iterator[bytes]:
    def lines(some: Rows) -> bytes:
        csv.writer(text := io.StringIO()).writerows(some)
        return text.getvalue().encode()

    yield "\N{BYTE ORDER MARK}".encode() + lines([list(map(defused, headings))])  # or Excel garbles accents
    places = [place for place, heading in enumerate(headings) if heading in as_text]
    for piece in _pieces(rows):
        for row in piece:
            for place in chain(places, range(len(headings), len(row))):
                row[place] = row[place] and defused(str(row[place]))
        yield lines(piece)


# XlsxWriter holds a workbook back until its last row, in a temporary file, and is several times slower.
# One sheet of plain cells takes only these parts of ECMA-376.
SCHEMAS = "http://schemas.openxmlformats.org"
MAIN, RELATED = f"{SCHEMAS}/spreadsheetml/2006/main", f"{SCHEMAS}/officeDocument/2006/relationships"
SHEET, PART_TYPE = "worksheets/sheet1.xml", "application/vnd.openxmlformats-officedocument.spreadsheetml"
DAY_STYLE, HEADING_STYLE, TEXT_STYLE = 1, 2, 3
FIRST_SAFE_DAY = date(1900, 3, 1)
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def _relationships(**targets: str) -> str:
    each = (f'<Relationship Id="{kind}" Type="{RELATED}/{kind}" Target="{path}"/>' for kind, path in targets.items())
    return f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">{"".join(each)}</Relationships>'


PARTS = {
    "[Content_Types].xml": f'<Types xmlns="{SCHEMAS}/package/2006/content-types">'
    '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    '<Default Extension="xml" ContentType="application/xml"/>'
    f'<Override PartName="/xl/workbook.xml" ContentType="{PART_TYPE}.sheet.main+xml"/>'
    f'<Override PartName="/xl/{SHEET}" ContentType="{PART_TYPE}.worksheet+xml"/>'
    f'<Override PartName="/xl/styles.xml" ContentType="{PART_TYPE}.styles+xml"/></Types>',
    "_rels/.rels": _relationships(officeDocument="xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": _relationships(worksheet=SHEET, styles="styles.xml"),
    "xl/workbook.xml": f'<workbook xmlns="{MAIN}" xmlns:r="{RELATED}">'
    '<sheets><sheet name="Patients" sheetId="1" r:id="worksheet"/></sheets></workbook>',
    "xl/styles.xml": f'<styleSheet xmlns="{MAIN}">'
    '<numFmts count="1"><numFmt numFmtId="164" formatCode="yyyy\\-mm\\-dd"/></numFmts><fonts count="2">'
    '<font><sz val="11"/><name val="Calibri"/></font><font><b/><sz val="11"/><name val="Calibri"/></font></fonts>'
    '<fills count="2"><fill><patternFill patternType="none"/></fill><fill><patternFill patternType="gray125"/></fill>'
    '</fills><borders count="1"><border><left/><right/><top/><bottom/><diagonal/></border></borders>'
    '<cellStyleXfs count="1"><xf numFmtId="0" fontId="0" fillId="0" borderId="0"/></cellStyleXfs><cellXfs count="4">'
    + "".join(
        f'<xf numFmtId="{number}" fontId="{font}" fillId="0" borderId="0" xfId="0" applyNumberFormat="1"/>'
        for number, font in ((0, 0), (164, 0), (0, 1), (49, 0))
    )
    + '</cellXfs><cellStyles count="1"><cellStyle name="Normal" xfId="0" builtinId="0"/></cellStyles></styleSheet>',
}


class _Pipe(io.RawIOBase):
    def __init__(self) -> None:
        self._written: list[bytes] = []

    def write(self, content: Any) -> int:
        self._written.append(bytes(content))
        return len(content)

    def take(self) -> bytes:
        content, self._written = b"".join(self._written), []
        return content


def _workbook(headings: Sequence[str], rows: Rows, as_text: Collection[str]) -> Iterator[bytes]:
    cell: Callable[[Cell], str] = lru_cache(maxsize=10_000, typed=True)(_cell)
    columns = "".join(
        f'<col min="{n}" max="{n}" width="{max(len(heading) + 2, 22 if heading in as_text else 12)}" customWidth="1"'
        f' style="{TEXT_STYLE if heading in as_text else 0}"/>'
        for n, heading in enumerate(headings, 1)
    )
    top = (
        f'<worksheet xmlns="{MAIN}"><sheetViews><sheetView workbookViewId="0">'
        '<pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/></sheetView></sheetViews>'
        f'<cols>{columns}</cols><sheetData><row r="1">{"".join(_text(one, HEADING_STYLE) for one in headings)}</row>'
    )
    with zipfile.ZipFile(pipe := _Pipe(), "w", zipfile.ZIP_DEFLATED, compresslevel=2) as workbook:
        for name, content in PARTS.items():
            workbook.writestr(name, content)
        with workbook.open(f"xl/{SHEET}", "w") as sheet:
            sheet.write(top.encode())
            written = 1
            for piece in _pieces(rows):
                cells = ("".join(["<c/>" if value is None else cell(value) for value in row]) for row in piece)
                sheet.write("".join(f'<row r="{n}">{row}</row>' for n, row in enumerate(cells, written + 1)).encode())
                if (written := written + len(piece)) > MOST_SHEET_ROWS:
                    raise OverflowError("Too many rows for one sheet")
                yield pipe.take()
            sheet.write(b"</sheetData></worksheet>")
    yield pipe.take()


def _cell(value: Cell) -> str:
    if isinstance(value, Digits | int | float):
        return f"<c><v>{value}</v></c>"
    if isinstance(value, date) and value >= FIRST_SAFE_DAY:
        return f'<c s="{DAY_STYLE}"><v>{(value - DAY_ZERO).days}</v></c>'
    return _text(str(value), TEXT_STYLE) if value else "<c/>"


def _text(text: str, style: int) -> str:
    """Never a formula, whatever it starts with. So it needs an apostrophe only where reading would take one off."""
    text = text if restored(text) == text else defused(text)
    return f'<c s="{style}" t="inlineStr"><is><t>{escape(NOT_IN_XML.sub("", text))}</t></is></c>'
