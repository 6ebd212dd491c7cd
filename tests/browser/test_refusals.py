"""A real web process that cannot store a form, or will not."""

import sqlite3
from contextlib import closing, contextmanager

import psutil
import pytest
import urllib3
from playwright.sync_api import expect

from tests.browser.steps import fill_in, is_usable, press
from tests.people import phone_form

SEND = "Send and see my result"
pytestmark = pytest.mark.skipif(not hasattr(psutil, "RLIMIT_FSIZE"), reason="needs Linux, to limit a process's files")


@contextmanager
def full_disk(process, size):
    """The kernel refuses the process any write beyond this size, in any file."""
    usual = psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE)
    psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, (size, usual[1]))
    yield
    psutil.Process(process.pid).rlimit(psutil.RLIMIT_FSIZE, usual)


def test_a_full_disk_and_the_limit_acknowledge_nothing_falsely_and_lose_no_answers(service, open_page):
    service.environment["FORMS_PER_ADDRESS"] = "20"
    web, page = service.start("web", "--bind", service.port), open_page()
    service.add_clinic()
    fill_in(page, service.form, unwell=True, name="Ada Browser")

    def send(name, **changes):
        form = phone_form(name=name, **changes)
        return urllib3.request("POST", service.form, fields=form, redirect=False, retries=False).status

    def stored():
        with closing(sqlite3.connect(service.folder / "home/database.sqlite3")) as database:
            assert database.execute("PRAGMA integrity_check").fetchone() == ("ok",)
            with_jobs = "predictor_assessment a ON patient_id = p.id JOIN predictor_result ON assessment_id = a.id"
            return sorted(name for [name] in database.execute(f"SELECT name FROM predictor_patient p JOIN {with_jobs}"))

    with full_disk(web, max(path.stat().st_size for path in (service.folder / "home").iterdir()) + 600_000):
        statuses = {name: send(name) for name in (f"Person {letter}" for letter in "ABCDEFGHIJKLMNOP")}
        assert set(statuses.values()) == {302, 503}
        press(page, SEND, "Get emergency help now")
        expect(page.get_by_text("The clinic's computer has a problem")).to_be_visible()
        expect(page.get_by_role("link", name="Call 112")).to_be_visible()
        is_usable(page)
        assert stored() == [name for name, status in statuses.items() if status == 302]

    assert [send("Flood", very_unwell="yes") for _ in range(21)] == [302] * 20 + [429]
    page.get_by_role("button", name=SEND).click()
    expect(page.get_by_text("Too many forms")).to_be_visible()
    expect(page.get_by_role("link", name="Call 112")).to_be_visible()
    is_usable(page)
    assert "Ada Browser" not in stored()

    with closing(sqlite3.connect(service.folder / "home/database.sqlite3", isolation_level=None)) as database:
        database.execute("UPDATE predictor_allowance SET until = '2000-01-01 00:00:00'")
    page.get_by_role("button", name=SEND).click()
    page.wait_for_url("**/result/**")
    assert stored().count("Ada Browser") == 1
    assert "Person" not in web.log.read_text()
