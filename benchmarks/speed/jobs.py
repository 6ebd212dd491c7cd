"""The embedded service at rest after many real jobs, all done by the same processes."""

import time
from itertools import batched

from ..people import real_people
from . import idle, imports, targets
from .clinic import Clinic, installation, is_done
from .measuring import seconds_for, span

TITLE = "Many jobs"
FOR_EACH_PATIENT = 5  # so 100,000 at ten times the usual size
FILES = 9  # each with a tenth of the jobs. The last tenth come through the API, with a broker message each
AT_ONCE = 100


def once(sizes):
    tenth = FOR_EACH_PATIENT * sizes[-1] // 10
    with installation(kind=Clinic) as clinic:
        clinic.stack = "embedded"
        clinic.launch()
        clinic.add_clinic()
        for number in range(FILES):
            seconds = seconds_for(imports.bring_in, clinic, imports.new_people(tenth, first=number * tenth))
            yield f"File {number + 1}, of {tenth:,} rows, imported and explained", span(seconds)
        start = time.perf_counter()
        for people in batched(real_people(tenth), AT_ONCE, strict=False):
            sent = list(map(clinic.submit, people))
            clinic.until(sent[-1], is_done)
        yield f"{tenth:,} more sent one by one", span(time.perf_counter() - start)
        yield from idle.at_rest(clinic, targets.AFTER_JOBS, f" after {10 * tenth:,}")
