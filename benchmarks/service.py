"""Submit to result through the API and the phone form, page times, and each process's peak memory (Linux)."""

import random
import re
import tempfile
import time
from contextlib import contextmanager
from datetime import date
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import HTTPCookieProcessor, Request, build_opener

import numpy as np
import psutil

from predictor.clinical.catalogue import ON_THE_PHONE
from tests.people import DATASETS, phone_form
from tests.service import PASSWORD, Service, Unavailable, postgres_and_redis, wait_for

from .people import real_people

SAMPLES = 200
POLL = 0.01  # seconds


class Browser:
    def __init__(self):
        self.opener = build_opener(HTTPCookieProcessor())

    def open(self, address, form=None, **headers):
        with self.opener.open(Request(address, form and urlencode(form).encode(), headers)) as response:
            self.address = response.url
            return response.read().decode()

    def submit(self, page_address, action, **form):
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.open(page_address))[1]
        return self.open(action, form | {"csrfmiddlewaretoken": token})


def through_the_form(service, person):
    typed = {field.stem: person[field.name] for field in ON_THE_PHONE if field.name in person}
    born = {"born_day": 1, "born_month": 1, "born_year": date.today().year - int(typed.pop("age"))}
    form, phone = phone_form(**typed, **born), Browser()
    page = phone.open(service.form, form)
    if "/result/" not in phone.address:  # an unusual height or weight, which the form asks about once
        page = phone.open(service.form, form | dict(re.findall(r'name="(\w+_sure)" value="([^"]+)"', page)))
    if "chart-title" not in page:
        wait_for(lambda: "chart-title" in phone.open(phone.address, **{"HX-Request": "true"}), pause=POLL)


def timings(job, inputs, pause=0.1):
    """In milliseconds."""
    times = []
    for each in inputs:
        time.sleep(random.uniform(0, pause))  # so that submissions do not fall into step with the worker's polling
        start = time.perf_counter()
        job(each)
        times.append(1000 * (time.perf_counter() - start))
    return times


def report(name, job, inputs):
    times = timings(job, inputs)
    print(f"  {name:44} median {np.median(times):4.0f} ms   95th percentile {np.percentile(times, 95):4.0f} ms")


def peak_mb(process):
    return int(re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1]) * 1024 / 1e6


@contextmanager
def running(first_person, **settings):
    """The service and its web process, once its scoring worker is up."""
    with (
        tempfile.TemporaryDirectory() as folder,
        Service(folder, DIABETESAPP_DATASETS=str(DATASETS), FORMS_PER_ADDRESS="100000", **settings) as service,
    ):
        web = psutil.Process(service.start("--port", service.port).pid)
        service.add_clinic()
        service.assess(first_person)
        yield service, web


def measure(people, **settings):
    with running(people[0], **settings) as (service, web):
        report("API, submit to result", lambda person: service.assess(person, POLL), people)
        report("Phone form, submit to result page", lambda person: through_the_form(service, person), people)

        staff, login = Browser(), f"{service.address}/accounts/login/"
        records = re.findall(r'href="(/patients/[^/]+/)"', staff.submit(login, login, login="admin", password=PASSWORD))
        report("Worklist", staff.open, [service.address] * 50)
        report("A patient's record", staff.open, [service.address + path for path in records])

        run = service.api("training-runs/", {"data": ["public"]})
        report("API, submit to result, during a retraining", lambda person: service.assess(person, POLL), people[:100])
        assert service.api(f"training-runs/{run['id']}/")["status"] == "running"
        processes = {"web": web, "scoring worker": next(one for one in web.children() if "scoring" in one.cmdline())}
        print("  Peak memory: " + ", ".join(f"{name} {peak_mb(process):.0f} MB" for name, process in processes.items()))


if __name__ == "__main__":
    sample = real_people(SAMPLES)
    print("Embedded")
    measure(sample)
    try:
        with postgres_and_redis() as servers:
            print("PostgreSQL and Redis")
            measure(sample, **servers)
    except Unavailable as reason:
        print(f"PostgreSQL and Redis were not measured: {reason}")
