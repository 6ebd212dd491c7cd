"""Exporting the whole worklist, and writing a workbook beside XlsxWriter."""

import csv
import io
import tempfile
from pathlib import Path
from zipfile import ZipFile

import xlsxwriter

from predictor.clinical.catalogue import SCREENING
from predictor.exchange import writing

from ..people import real_people
from .browser import Browser
from .clinic import median_and_longest
from .measuring import in_the_service, seconds_for, span

TITLE = "Exports: time, rise in the service's memory"


def rows_in(content):
    if content.startswith(b"PK"):
        return ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml").count(b"</row>") - 1
    return sum(1 for _ in csv.reader(io.StringIO(content.decode("utf-8-sig")))) - 1


def in_a_clinic(clinic):
    staff, files = Browser(clinic).sign_in(), []

    def by_page(kind):
        files.append(staff.send("/export/", {"kind": kind, "identifying": "on"}))

    def by_api(kind):
        files.append(clinic.call("GET", f"worklist/export.{kind}?identifying=true"))

    found = {"CSV, from the page": in_the_service(clinic, by_page, "csv")}
    found["Excel, by API"] = in_the_service(clinic, by_api, "xlsx")
    with clinic.patients_coming() as waits:
        by_api("csv")
    rows, as_excel, with_newcomers = map(rows_in, files)
    assert clinic.size / 2 < rows == as_excel <= with_newcomers
    yield "Rows", f"{rows:,}"
    yield from found.items()
    yield "A patient's wait during one: median, longest", median_and_longest(waits)


def at_a_size(size):
    fields = SCREENING.fields
    rows = [
        [one.get(field.name) if field.choices or field.name not in one else float(one[field.name]) for field in fields]
        for one in real_people(size)
    ]

    def ours():
        return b"".join(writing.write("xlsx", [field.name for field in fields], rows, ()))

    def theirs():
        with (
            tempfile.TemporaryDirectory() as folder,
            xlsxwriter.Workbook(Path(folder, "a.xlsx"), {"constant_memory": True}) as book,
        ):
            sheet = book.add_worksheet()
            for line, row in enumerate(rows):
                for column, cell in enumerate(row):
                    if cell is not None:
                        (sheet.write_string if isinstance(cell, str) else sheet.write_number)(line, column, cell)

    assert rows_in(ours()) == size
    yield "Writing a workbook alone: ours, XlsxWriter", ", ".join(span(seconds_for(way)) for way in (ours, theirs))
