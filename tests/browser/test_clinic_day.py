import io
import re

import pytest
import zxingcpp
from PIL import Image
from playwright.sync_api import expect

from tests.browser.steps import fill_in, is_usable, poll_now, press, printed_pages, sign_in


def scan_the_poster(staff):
    staff.get_by_role("link", name="Add people").click()
    staff.get_by_role("link", name="Print a poster").click()
    assert printed_pages(staff) == {1}
    address = zxingcpp.read_barcode(Image.open(io.BytesIO(staff.screenshot(full_page=True)))).text
    expect(staff.get_by_role("link", name=address)).to_be_visible()
    return address


def row(staff, name):
    return staff.get_by_role("row").filter(has_text=name)


def record(staff, name, outcome):
    """Two taps from the list."""
    staff.get_by_role("link", name=f"Outcome for {name}").click()
    press(staff, outcome, "Worklist")


def add_result(staff, name, value, test="HbA1c"):
    staff.get_by_role("link", name=name, exact=True).click()
    staff.get_by_role("link", name="Add vitals").click()
    staff.get_by_role("textbox", name=test).fill(value)
    press(staff, "Save", name)


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.thorough("360")
def test_from_the_poster_one_person_reaches_a_diagnosis_and_another_a_recall(service, open_page, width):
    staff, phone = open_page(width), open_page(width)
    staff.clock.install()
    running = service.start("--port", service.port)
    service.add_clinic()
    sign_in(staff, service)
    address = scan_the_poster(staff)
    staff.get_by_role("link", name="Worklist").click()
    for name in ("Ada Example", "Bea Sample"):
        fill_in(phone, address, name=name)
        press(phone, "Send and see my result", "Book a blood test")
        press(phone, "Finish", "Thank you")
        poll_now(staff)
        expect(row(staff, name)).to_contain_text(re.compile("no recent test.*To contact", re.S))  # with no reload
        record(staff, name, "Test booked")
        expect(row(staff, name)).to_contain_text("Test booked")

    add_result(staff, "Ada Example", "7.4")
    expect(staff.locator("#follow-up")).to_contain_text("Confirmation due")
    press(staff, "Test booked", "Ada Example")
    staff.get_by_role("link", name="Worklist").click()
    add_result(staff, "Ada Example", "148", "Fasting glucose")
    staff.get_by_role("link", name="Record a diagnosis").click()
    expect(staff.get_by_text("Two results are in the diabetes range")).to_be_visible()
    staff.get_by_label("The patient has been told").check()
    press(staff, "Record the diagnosis", "Ada Example")
    expect(staff.locator("#follow-up")).to_contain_text(re.compile("Closed.*Diabetes was diagnosed", re.S))

    staff.get_by_role("link", name="Worklist").click()
    add_result(staff, "Bea Sample", "5.2")
    staff.get_by_role("link", name="Worklist").click()
    expect(row(staff, "Bea Sample")).to_contain_text("Result in")
    record(staff, "Bea Sample", "Told or seen")
    expect(row(staff, "Bea Sample")).to_contain_text(re.compile("Closed\\s+recall on"))
    staff.get_by_role("link", name="Programme").click()
    expect(staff.locator(".bars").first.locator("td b")).to_have_text(["2", "2", "2", "1"])

    staff.goto("about:blank")
    service.stop(running)
    service.days_ahead = 3 * 365 + 3
    service.start("web", "--bind", service.port)
    sign_in(staff, service)
    expect(row(staff, "Bea Sample")).to_contain_text(re.compile("Recall: a blood test is due.*To contact", re.S))
    is_usable(staff)


def test_a_tablet_warns_and_then_clears_a_form_or_a_result_that_was_left(empty_clinic, open_page):
    tablet = open_page(800)
    tablet.clock.install()
    sign_in(tablet, empty_clinic)
    tablet.get_by_role("link", name="Add people").click()
    press(tablet, "Start tablet mode", "Check your chance")
    for send in (False, True):
        fill_in(tablet, empty_clinic.form)
        if send:
            press(tablet, "Send and see my result", "Book a blood test")
            tablet.wait_for_load_state()
        tablet.clock.fast_forward("02:05")
        expect(tablet.get_by_role("dialog")).to_be_visible()
        tablet.get_by_role("button", name="I am still here").click()
        tablet.clock.fast_forward("01:00")
        expect(tablet.get_by_text("Ada Example")).to_be_visible()
        tablet.clock.fast_forward("02:00")
        expect(tablet.get_by_role("heading", level=1)).to_have_text("Check your chance of diabetes")
        for _ in range(2):
            tablet.go_back()
            expect(tablet.get_by_role("heading", level=1)).to_have_text(
                re.compile("Open your result|Check your chance")
            )
            assert "Ada Example" not in tablet.content()
    tablet.goto(empty_clinic.address)
    expect(tablet.get_by_role("heading", level=1)).to_have_text("Staff sign-in")


def test_a_patients_first_page_is_under_50_kb_in_any_language_and_a_new_one_is_one_file(service, open_page):
    folder = service.folder / "home/locale"
    folder.mkdir(parents=True)
    (folder / "fr.po").write_text(
        'msgctxt "Give your language\'s name for itself"\nmsgid "English"\nmsgstr "Français"\n\n'
        'msgid "Before you start"\nmsgstr "Avant de démarrer"\n',
        "utf-8",
    )
    service.start("web", "--bind", service.port)
    service.add_clinic()
    for locale in ("en-GB", "es-MX"):
        phone, sizes = open_page(locale=locale), []
        phone.on("requestfinished", lambda request, sizes=sizes: sizes.append(request.sizes()))
        phone.goto(service.form, wait_until="networkidle")
        expect(phone.get_by_role("button", name="No", exact=True)).to_be_visible()
        assert len(sizes) >= 5  # the page, its styles and three scripts
        assert sum(size["responseBodySize"] + size["responseHeadersSize"] for size in sizes) < 50_000
    press(phone, "No", "Antes de empezar")
    phone.get_by_label("Acepto").check()
    press(phone, "Français", "Avant de démarrer")
    expect(phone.locator("html")).to_have_attribute("lang", "fr")
    expect(phone.get_by_role("checkbox")).to_be_checked()
