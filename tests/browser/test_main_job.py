import re

import pytest
from playwright.sync_api import expect

from predictor.chart import MOST_BARS
from tests.browser.steps import choose, fill_in, is_usable, poll_now, press, printed_pages, sign_in
from tests.people import AT_RISK
from tests.service import PASSWORD, wait_for


@pytest.mark.thorough("embedded")
def test_a_patient_and_their_clinician_see_the_same_result(either_service, open_page):
    service, staff, phone = either_service, open_page(), open_page()
    staff.clock.install()
    printed = service.start("--port", service.port).log.read_text()
    staff.goto(re.search(r"http\S+/setup/\S+", printed)[0])
    is_usable(staff)
    for label, text in {"Username": "admin", "Clinic name": "Hill Clinic", "Emergency number": "112"}.items():
        staff.get_by_label(label).fill(text)
    for box in staff.get_by_label("Password").all():
        box.fill(PASSWORD)
    staff.get_by_label("Time zone").select_option("UTC")
    press(staff, "Create the clinic", "Worklist")

    fill_in(phone, staff.get_by_role("link", name="/check/").inner_text(), each_page=is_usable)
    phone.get_by_role("button", name="Change : Your everyday life").click()
    choose(phone, "health in general", "Fair")
    press(phone, "Continue", "Check your answers")
    expect(phone.locator("main")).to_contain_text(re.compile(r"5 ft 4 in.*92,5 kg.*Fair", re.S))
    press(phone, "Send and see my result", "Book a blood test")
    expect(phone.locator(".chart")).to_contain_text("Diabetes in close family")
    expect(phone.locator("h2").first).to_have_text("Your chance")
    expect(phone.get_by_text("Your ADA score: 6 of 10")).to_be_visible()
    people = int(re.search(r"About (\d+) in 100", phone.locator(".chance").inner_text())[1])
    assert (phone.locator(".people use").count(), phone.locator(".people .has").count()) == (100, people)
    is_usable(phone)

    poll_now(staff)
    expect(staff.get_by_role("link", name="Ada Example", exact=True)).to_be_visible()
    is_usable(staff)
    staff.get_by_role("link", name="Ada Example", exact=True).click()
    assert staff.locator(".chart").inner_html() == phone.locator(".chart").inner_html()
    percent = re.search(r"undiagnosed diabetes\s+([\d.]+) %", staff.locator("main").inner_text())[1]
    assert abs(float(percent) - people) <= 0.6
    is_usable(staff)
    staff.get_by_role("link", name="Add vitals").click()
    is_usable(staff)
    staff.get_by_role("textbox", name="HbA1c").fill("8.4")
    press(staff, "Save", "Ada Example")
    expect(staff.locator("main")).to_contain_text(re.compile(r"Diabetes range.*(Moderate|High) measured", re.S))

    press(phone, "Finish", "Thank you")
    for _ in range(3):
        phone.go_back()
        expect(phone.get_by_role("heading", level=1)).to_have_text(re.compile("Open your result|Check your chance"))
        assert "Ada Example" not in phone.content()


@pytest.mark.thorough("postgres")
def test_without_workers_or_javascript_an_emergency_is_told_at_once_and_the_rest_follows(either_service, open_page):
    service, phone = either_service, open_page(java_script_enabled=False)
    service.start("web", "--bind", f"127.0.0.1:{service.port}")
    service.add_clinic()
    fill_in(phone, service.form, unwell=True)
    press(phone, "Send and see my result", "Get emergency help now")
    expect(phone.get_by_role("link", name="Call 112")).to_be_visible()
    expect(phone.get_by_text("The rest of your result is on its way")).to_be_visible()
    service.start("worker")
    expect(phone.locator(".chart")).to_be_visible()
    expect(phone.get_by_role("heading", level=1)).to_have_text("Get emergency help now")


@pytest.mark.thorough
def test_a_result_with_the_most_bars_and_comparisons_prints_on_one_page(empty_clinic, open_page):
    def answer_more(page):
        heading = page.get_by_role("heading", level=1).inner_text()
        if "so far" in heading:
            for yes in page.get_by_role("radio", name="Yes", exact=True).all():
                yes.check()
        elif "everyday" in heading:
            choose(page, "health in general", "Poor")

    phone = open_page()
    fill_in(phone, empty_clinic.form, each_page=answer_more)
    press(phone, "Send and see my result", "Book a blood test")
    expect(phone.get_by_text("What you could change")).to_be_visible()
    expect(phone.locator(".chart").get_by_text(re.compile("^adds"))).to_have_count(MOST_BARS + 1)  # and the rest
    assert printed_pages(phone) == {1}

    phone.get_by_role("link", name="Español").click()
    expect(phone.locator(".chart").get_by_text(re.compile("^suma"))).to_have_count(MOST_BARS + 1)
    boxes = phone.locator(".chart text").evaluate_all("all => all.map(t => [t.getBBox().x, t.getBBox().width])")
    assert all(0 <= x <= 320 - width for x, width in boxes)
    is_usable(phone)
    assert printed_pages(phone) == {1}


def test_answers_survive_the_back_gesture_a_reload_and_a_dropped_signal(empty_clinic, open_page):
    phone = open_page()
    fill_in(phone, empty_clinic.form)
    phone.go_back()
    expect(phone.get_by_role("heading", level=1)).to_have_text("Your everyday life")
    phone.reload()
    expect(phone.get_by_role("group", name="exercise").get_by_label("No", exact=True)).to_be_checked()
    press(phone, "Continue", "Check your answers")
    phone.context.set_offline(True)
    press(phone, "Send and see my result", "Check your answers")
    expect(phone.get_by_text("Your answers are still here")).to_be_visible()
    phone.context.set_offline(False)
    press(phone, "Send and see my result", "Book a blood test")
    assert phone.evaluate("sessionStorage.getItem('draft')") is None


def test_opening_the_link_again_shows_nothing_of_an_abandoned_form(empty_clinic, open_page):
    tablet = open_page()
    for leave in (lambda: tablet.goto(empty_clinic.form), tablet.get_by_role("link", name="start again").click):
        fill_in(tablet, empty_clinic.form)
        tablet.wait_for_function("() => sessionStorage.getItem('draft').includes('Ada')")
        leave()
        tablet.wait_for_load_state("networkidle")
        expect(tablet.get_by_role("heading", level=1)).to_have_text("Check your chance of diabetes")
        assert tablet.evaluate("sessionStorage.getItem('draft')") is None


def test_an_open_worklist_reranks_on_a_reading_and_leads_to_the_model_card(empty_clinic, open_page):
    empty_clinic.assess(AT_RISK)
    younger = empty_clinic.assess(AT_RISK | {"age_years": 45})["patient"]
    page = open_page()
    page.clock.install()
    sign_in(page, empty_clinic)
    top = page.locator(".worklist tbody th a").first
    expect(top).not_to_have_attribute("href", re.compile(younger))
    sent = empty_clinic.api("assessments/", {"patient": younger, "answers": {"random_glucose_mg_dl": 135}})
    wait_for(lambda: empty_clinic.api(f"assessments/{sent['id']}/")["status"] == "done")
    poll_now(page)
    expect(top).to_have_attribute("href", re.compile(younger))

    top.click()
    page.get_by_role("link", name="how good it is").click()
    expect(page.get_by_role("img", name="ROC curve")).to_be_visible()
    is_usable(page)

    page.get_by_role("link", name="Worklist").click()
    for offline in (True, False):
        page.context.set_offline(offline)
        poll_now(page)
        expect(page.get_by_text("This page is not updating")).to_be_visible(visible=offline)
    page.context.clear_cookies()
    poll_now(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("Staff sign-in")
