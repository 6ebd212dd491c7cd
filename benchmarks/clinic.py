"""Staff pages over HTTP with 100,000 patients, on both databases. It needs about 3 GB of disk."""

import html
import random
import re
import tempfile
from urllib.parse import urlencode

import numpy as np

from predictor.management.made_up import SURNAMES
from tests.service import PASSWORD, Service, Unavailable, postgres_and_redis

from .report import table
from .service import Browser, peak_mb, timings

SAMPLES = 60


def requests(browser, address):
    """Each kind of page, with the paths to time."""
    chance = random.Random(3)

    def lists(filters):
        return [f"/?{urlencode(filters())}" for _ in range(SAMPLES)]

    def search(typed):
        """The address that it leads to."""
        browser.submit(address, address, q=typed)
        return browser.address.removeprefix(address)

    def searches(typed):
        return [search(typed()) for _ in range(SAMPLES)]

    pages, records = ["/"], []
    for _ in range(SAMPLES):
        page = browser.open(address + pages[-1])
        pages.append("/" + html.unescape(re.search(r'id="next"[^>]* href="([^"]+)"', page)[1]))
    for name in SURNAMES:
        found = browser.open(address + search(name))
        records.append(chance.choice(re.findall(r'href="(/patients/[^/]+/)"', found)))
    idle = re.search(r'value="([^"]+)">idle<', page)[1]
    steps = re.findall(r'<option value="(\w+)"', re.search(r'name="step".*?</select>', page, re.S)[0])
    return {
        "Worklist": ["/"] * SAMPLES,
        f"Worklist, pages 2 to {SAMPLES + 1}": pages[1:],
        "Worklist, each step": [f"/?step={steps[n % len(steps)]}" for n in range(SAMPLES)],
        "Worklist, by band and grade": lists(lambda: chance.choice([{"band": "low"}, {"severity": "high"}])),
        "Worklist, a filter that matches nobody": lists(lambda: {"assignee": idle}),
        "Search by surname": searches(lambda: chance.choice(SURNAMES)),
        "Search by phone, birth date or number": searches(
            lambda: chance.choice([
                f"555 {chance.randrange(10**7):07}",
                f"{chance.randint(1, 28)}/{chance.randint(1, 12)}/{chance.randint(1945, 2000)}",
                f"R{chance.randrange(100_000)}",
            ])
        ),
        "Search for one letter": searches(lambda: chance.choice("aeinr")),
        "Search that finds nobody": searches(lambda: f"zq{chance.randrange(1000)}"),
        "A patient's record": records,
        "Programme": ["/programme/", "/programme/?months=12"] * (SAMPLES // 2),
        "Planner": [f"/programme/planner/?tests={chance.randint(20, 5000)}" for _ in range(SAMPLES)],
    }  # fmt: skip


def measure(service):
    """The 95th percentiles for someone in one clinic, and for someone in two."""
    web = service.start("web", "--bind", service.port)
    columns = []
    for user in ("one", "two"):
        browser, login = Browser(), f"{service.address}/accounts/login/"
        browser.submit(login, login, login=user, password=PASSWORD)
        columns.append({
            name: np.percentile(timings(browser.open, [service.address + path for path in paths], pause=0), 95)
            for name, paths in requests(browser, service.address).items()
        })  # fmt: skip
    print(f"Peak memory of the web process: {peak_mb(web):.0f} MB")
    return columns


def fill_and_measure(**settings):
    with tempfile.TemporaryDirectory() as folder, Service(folder, **settings) as service:
        service.run("migrate")
        filled = service.run("shell", "--no-imports", "-c", "from benchmarks.large_clinic import fill; fill()")
        assert filled.returncode == 0, filled.stderr
        print(filled.stdout.strip())
        return measure(service)


def show(columns):
    headings = [f"{database}, {who}" for database in ("SQLite", "PostgreSQL") for who in ("one clinic", "two")]
    rows = [[name, *(f"{column[name]:.0f} ms" for column in columns)] for name in columns[0]]
    table("95th percentile", ["", *headings[: len(columns)]], rows)


if __name__ == "__main__":
    measured = fill_and_measure()
    try:
        with postgres_and_redis() as servers:
            measured += fill_and_measure(**servers)
    except Unavailable as reason:
        print(f"PostgreSQL was not measured: {reason}")
    show(measured)
