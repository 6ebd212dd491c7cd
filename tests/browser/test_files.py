"""A clinic's own list goes in and comes out again, and another system finds its way in."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.steps import from_the_menu, is_usable, press, sign_in

LIST = """Hill Clinic;Patients over 40;;;;;;;
MRN;Surname;First name;DOB;Gender;Height (cm);Weight;HbA1c (%);GP
007;Núñez;Ada;03/04/1961;F;160;92,5;;Dr Hill
008;Brook;Ben;01/02/1970;M;180;80;6,9;Dr Hill
009;Cole;Cy;05/06/1975;M;18;95;11;Dr Vale
"""


@pytest.fixture
def staff(empty_clinic, open_page):
    def staff(width):
        sign_in(page := open_page(width), empty_clinic)
        return page

    return staff


def upload(page, content):
    page.get_by_label("CSV or Excel file").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": content})
    press(page, "Check the file", "a.csv")


def download(page, control):
    with page.expect_download() as started:
        control.click()
    return started.value.path().read_bytes()


def test_a_list_is_corrected_imported_fixed_and_exported_on_a_phone(staff):
    page = staff(360)
    page.get_by_role("link", name="Import your patient list").click()
    upload(page, LIST.encode("cp1252"))
    expect(page.get_by_role("heading", name="Some questions first")).to_be_visible()
    is_usable(page)
    page.get_by_label("Is the day or the month first").select_option("dmy")
    page.get_by_label("Weight", exact=True).select_option("weight_kg")
    page.get_by_role("button", name="Check again").click()
    expect(page.get_by_text("3 Apr 1961")).to_be_visible()
    is_usable(page)
    page.get_by_role("button", name="Import 2 rows").click()
    expect(page.get_by_role("heading", name="Imported")).to_be_visible()
    is_usable(page)

    rejected = download(page, page.locator("#problems a[href$='.csv']"))
    page.get_by_role("link", name="Import another file").click()
    upload(page, rejected.replace(b",M,18,", b",M,181,"))
    page.get_by_role("button", name="Import 1 row").click()
    page.get_by_role("link", name="Open the worklist").click()
    expect(page.locator("tbody th a")).to_have_text(["Cy Cole", "Ben Brook", "Ada Núñez"])

    page.get_by_role("link", name="Export").click()
    page.get_by_label("Include names").check()
    exported = download(page, page.get_by_role("button", name="Download as CSV")).decode()
    assert re.search(r"^007,Ada Núñez,1961-04-03,.*,92\.5,", exported, re.MULTILINE)


@pytest.mark.thorough
def test_a_new_token_works_in_the_browsable_docs(staff):
    page = staff(1280)
    from_the_menu(page, "API tokens")
    page.get_by_role("button", name="Make a token").click()
    token = page.locator("#token").inner_text()
    page.get_by_role("link", name="documentation").click()
    page.get_by_role("button", name="Authorize").click()
    page.locator(".modal-ux input").fill(f"Token {token}")
    page.locator(".modal-ux").get_by_role("button", name="Apply credentials").click()
    page.locator(".modal-ux").get_by_text("Close", exact=True).click()
    (call := page.locator(".opblock[id$=list_clinics]")).click()
    call.get_by_role("button", name="Try it out").click()
    call.get_by_role("button", name="Execute").click()
    expect(call.locator(".live-responses-table")).to_contain_text("Hill Clinic")
