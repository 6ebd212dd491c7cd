"""A list of new patients through the pages, and then more files about them through the API."""

import random

from predictor.clinical.catalogue import AGE, SCREENING, TESTS
from predictor.exchange import writing

from ..people import a_birth_date, a_name, as_csv, real_people
from .browser import Browser
from .clinic import is_done, median_and_longest
from .measuring import in_the_service

TITLE = "Imports: time, rise in the service's memory"
# With no blood test, each person has a chance to explain.
COLUMNS = ["record_number", "name", "date_of_birth", *(name for name in SCREENING.by_name if name not in (AGE, *TESTS))]


def file_rows(size):
    return size // 2


def new_people(count, first=0):
    return [
        person | {"record_number": f"N{number}", "name": a_name(), "date_of_birth": str(a_birth_date(person))}
        for number, person in enumerate(real_people(count), first)
    ]


def is_explained(job):
    return is_done(job) and not job["unexplained"]


def counted(job, outcome, rows):
    assert job["rows"] == job[outcome] == rows, job


def by_api(clinic, name, content, outcome, rows):
    path = f"imports/{clinic.upload(content, name, start='true')['id']}/"
    counted(clinic.until(path, is_done), outcome, rows)
    return path


def bring_in(clinic, people):
    clinic.until(by_api(clinic, "list.csv", as_csv(people, COLUMNS), "new_patients", len(people)), is_explained, 0.5)


def in_a_clinic(clinic):
    rows, staff = file_rows(clinic.size), Browser(clinic).sign_in()
    people = new_people(rows)

    def preview(content):
        staff.send("/imports/", {"file": ("list.csv", content)}, leads_to="/imports/.+/")
        counted(clinic.until(staff.path[1:], lambda job: job["status"] == "preview"), "new_patients", rows)
        staff.open(staff.path)

    def confirm(form):
        staff.send(staff.path, form | {"start": "yes"})
        counted(clinic.until(staff.path[1:], is_done), "new_patients", rows)

    yield "Rows", f"{rows:,}"
    yield "The preview, on the page", in_the_service(clinic, preview, as_csv(people, COLUMNS))
    with clinic.patients_coming() as waits:
        stored = in_the_service(clinic, confirm, staff.blank_form(staff.path))
        explained = in_the_service(clinic, clinic.until, staff.path[1:], is_explained, 0.25)
    yield "Confirmed, until all are on the worklist", stored
    yield "From then until all are explained", explained
    yield "A patient's wait meanwhile: median, longest", median_and_longest(waits)

    workbook = b"".join(writing.write("xlsx", COLUMNS, [list(map(one.get, COLUMNS)) for one in people], ()))
    yield (
        "The same list as Excel, by API",
        in_the_service(clinic, by_api, clinic, "a.xlsx", workbook, "unchanged", rows),
    )
    tested = [one | {"hba1c_percent": f"{random.gauss(5.6, 0.4):.1f}"} for one in people]
    results = as_csv(tested, ["record_number", "hba1c_percent"])
    yield "A blood result for each, by API", in_the_service(clinic, by_api, clinic, "b.csv", results, "updated", rows)
