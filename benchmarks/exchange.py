"""Imports and exports through the API, beside the alternatives, and a patient's wait meanwhile (Linux)."""

import csv
import io
import random
import tempfile
import threading
import time
from datetime import date, timedelta
from pathlib import Path
from urllib.request import Request, urlopen

import numpy as np
import xlsxwriter

from predictor.clinical.catalogue import AGE, SCREENING, TESTS
from predictor.exchange import writing
from predictor.management.made_up import NAMES, SURNAMES
from tests.service import Unavailable, postgres_and_redis, wait_for

from .people import real_people
from .report import table
from .service import peak_mb, running

SMALL, LARGE, ONE_BY_ONE = 10_000, 100_000, 300
FIRST_NAMES = " ".join(f"{women} {men}" for women, men, _ in NAMES.values()).split()


def as_csv(rows, columns):
    writer = csv.DictWriter(text := io.StringIO(), columns, extrasaction="ignore")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def listed(people):
    """With made-up names, numbers and birth dates. Nobody has a blood test, so each has a chance to explain."""
    chance = random.Random(2)
    for number, person in enumerate(people):
        born = date.today() - timedelta(days=round(365.25 * float(person[AGE])) + chance.randint(2, 360))
        name = f"{chance.choice(FIRST_NAMES)} {chance.choice(SURNAMES)}"
        yield person | {"record_number": f"R{number}", "name": name, "date_of_birth": f"{born:%d/%m/%Y}"}


def as_list(rows):
    return as_csv(
        rows, ["record_number", "name", "date_of_birth", *(n for n in SCREENING.by_name if n not in (AGE, *TESTS))]
    )


def until(service, job, reached):
    def look():
        now = service.api(f"imports/{job['id']}/")
        assert now["status"] != "failed", now
        return reached(now) and now

    return wait_for(look, 1800, 0.2)


def imported(service, content):
    """The job, and the seconds from its upload."""
    start, job = time.perf_counter(), service.upload(content, start="true")
    job = until(service, job, lambda now: now["status"] == "done")
    assert job["rejected"] < job["rows"] / 100, job
    return job, time.perf_counter() - start


class Patients(threading.Thread):
    """One comes each second, and asks for their result every 50 ms."""

    def __init__(self, service, people):
        super().__init__()
        self.service, self.people, self.waits, self.enough = service, people, [], threading.Event()

    def run(self):
        while not self.enough.wait(1):
            start = time.perf_counter()
            self.service.assess(random.choice(self.people))
            self.waits.append(1000 * (time.perf_counter() - start))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.enough.set()
        self.join()

    def __str__(self):
        return f"{np.median(self.waits):.0f} ms, {max(self.waits):.0f} ms"


def exported(service, web, kind):
    Path(f"/proc/{web.pid}/clear_refs").write_text("5")  # its peak starts afresh
    address, before = f"{service.address}/api/v1/worklist/export.{kind}?identifying=true", peak_mb(web)
    start = time.perf_counter()
    with urlopen(Request(address, headers={"Authorization": f"Token {service.token}"})) as response:
        content = response.read()
    return content, f"{time.perf_counter() - start:.1f} s, +{peak_mb(web) - before:.0f} MB"


def paged(service, path, pages=30):
    times = []
    for _ in range(pages):
        start = time.perf_counter()
        path = service.api(path)["next"].partition("/api/v1/")[2]
        times.append(1000 * (time.perf_counter() - start))
    return f"{np.median(times):.0f} ms, {np.percentile(times, 95):.0f} ms"


def measure(people, **settings):
    rows, found = list(listed(people)), {}
    with running(people[0], **settings) as (service, web):
        start = time.perf_counter()
        until(service, job := service.upload(as_list(rows[:SMALL])), lambda now: now["status"] == "preview")
        found["10,000 rows: the preview"] = f"{time.perf_counter() - start:.1f} s"
        service.api(f"imports/{job['id']}/cancel/", {})

        with Patients(service, people) as patients:
            start, (job, seconds) = time.perf_counter(), imported(service, as_list(rows[:SMALL]))
            found["On the worklist with their chances"] = f"{seconds:.1f} s"
            until(service, job, lambda now: not now["unexplained"])
            found["Fully explained"] = f"{time.perf_counter() - start:.0f} s"
        found["A patient's wait meanwhile: median, longest"] = str(patients)
        found["The same file again"] = f"{imported(service, as_list(rows[:SMALL]))[1]:.1f} s"
        results = as_csv(rows[:SMALL], ["record_number", "hba1c_percent"])
        found["10,000 blood results for them"] = f"{imported(service, results)[1]:.1f} s"

        start = time.perf_counter()
        sent = [
            service.api("assessments/", {"patient": {"name": "Ada"}, "answers": one}) for one in people[:ONE_BY_ONE]
        ]
        wait_for(lambda: service.api(f"assessments/{sent[-1]['id']}/")["result"], 600)
        each = (time.perf_counter() - start) / ONE_BY_ONE
        found["10,000 sent one by one instead, scaled from 300"] = f"{each * SMALL:.0f} s"
        found["Export of 10,000 as CSV: time, web memory"] = exported(service, web, "csv")[1]

        found["90,000 more, on the worklist"] = f"{imported(service, as_list(rows[SMALL:]))[1]:.0f} s"
        worker = {
            name: next(one for one in web.children() if name in one.cmdline()) for name in ("training", "scoring")
        }
        found["Peak memory: web, training worker"] = f"{peak_mb(web):.0f} MB, {peak_mb(worker['training']):.0f} MB"
        content, found["Export of 100,000 as CSV"] = exported(service, web, "csv")  # a core is still explaining
        found["As Excel"] = exported(service, web, "xlsx")[1]
        with Patients(service, people) as patients:
            exported(service, web, "csv")
        found["A patient's wait during another"] = str(patients)
        for name in ("worklist", "patients", "assessments"):
            found[f"`GET {name}/`: median, 95th percentile"] = paged(service, f"{name}/")
    return found, content


def compare_workbook_writers(content):
    headings, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig")))
    number = lambda cell: float(cell) if cell.replace(".", "", 1).isdecimal() else cell or None  # noqa: E731
    rows = [list(map(number, row)) for row in rows]
    start = time.perf_counter()
    sum(map(len, writing.write("xlsx", headings, rows, ())))
    ours, start = time.perf_counter() - start, time.perf_counter()
    with (
        tempfile.TemporaryDirectory() as folder,
        xlsxwriter.Workbook(Path(folder, "a.xlsx"), {"constant_memory": True}) as book,
    ):
        sheet = book.add_worksheet()
        for line, row in enumerate(rows):
            for column, cell in enumerate(row):
                if cell is not None:
                    (sheet.write_string if isinstance(cell, str) else sheet.write_number)(line, column, cell)
    theirs = time.perf_counter() - start
    print(f"\nWriting {len(rows):,} rows as a workbook: {ours:.1f} s, and {theirs:.1f} s by XlsxWriter")


if __name__ == "__main__":
    sample = real_people(LARGE)
    stacks = {}
    stacks["Embedded"], export = measure(sample)
    try:
        with postgres_and_redis() as servers:
            stacks["PostgreSQL and Redis"], _ = measure(sample, **servers)
    except Unavailable as reason:
        print(f"PostgreSQL and Redis were not measured: {reason}")
    table(
        "Imports and exports",
        ["", *stacks],
        [[name, *(one[name] for one in stacks.values())] for name in stacks["Embedded"]],
    )
    compare_workbook_writers(export)
