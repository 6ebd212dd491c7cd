"""From a submission to its result, on an idle service."""

import re

import numpy as np

from tests.service import wait_for

from ..people import as_phone_form, real_people
from . import targets
from .browser import Browser
from .clinic import POLL
from .measuring import span, timings, took

TITLE = "Submit to result"
FLAT = True
SAMPLES = 50
PAUSE = 0.07  # at least, so that the worker is at rest again
CHART = "chart-title"


def through_the_form(clinic, person):
    """Gives the phone, on its result page."""
    form, phone, path = as_phone_form(person), Browser(clinic), clinic.form.removeprefix(clinic.address)
    page = phone.send(path, form).decode()
    if "/result/" not in phone.path:  # an unusual height or weight, which the form asks about once
        sure = dict(re.findall(r'name="(\w+_sure)" value="([^"]+)"', page))
        page = phone.send(path, form | sure, leads_to="/result/.*").decode()
    if CHART not in page:
        wait_for(lambda: CHART in phone.fetch(phone.path, headers={"HX-Request": "true"}).decode(), pause=POLL)
    return phone


def in_a_clinic(clinic):
    ways = {
        "API": (targets.BY_API, clinic.result),
        "Phone form": (targets.BY_PHONE, lambda person: through_the_form(clinic, person)),
    }
    for name, (target, send) in ways.items():
        times = timings(send, real_people(SAMPLES), PAUSE)
        yield target[clinic.stack], took(np.percentile(times, 95))
        yield f"{name}: median, longest", took(np.median(times), span(max(times)))
