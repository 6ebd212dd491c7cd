"""On the demo clinic: axe, 320 px, the keyboard and printing."""

import re
from urllib.parse import urlsplit

import pytest
from django.urls import get_resolver, resolve
from playwright.sync_api import expect

from tests.browser.steps import is_usable, press, printed_pages

# They only act and then lead elsewhere, or are pieces of a page.
NOT_PAGES = {
    "alerts", "acknowledge", "assign", "undo", "share", "revoke", "finish", "start_tablet", "stop_tablet", "test_mail",
    "activate", "compare", "download_model", "upload", "remove_upload", "cancel_run", "template", "rejected_rows",
    "retry", "retry_scoring", "health", "ready", "export_patient", "signed_out_alerts",
}  # fmt: skip
IN_OTHER_TESTS = {"setup", "result", "run", "import", "delete_model"} | {
    f"mfa_{name}"
    for name in ("authenticate", "activate_totp", "deactivate_totp", "view_recovery_codes", "generate_recovery_codes")
}
MOST_FOR_A_REFERRAL = {
    "random_glucose": 190, "systolic": 185, "diastolic": 95, "pulse": 70, "total_cholesterol": 200, "hdl": 40,
    "triglycerides": 200, "alt": 30, "ast": 30, "ggt": 30, "creatinine": 1, "uric_acid": 6, "ketones": 0.2,
}  # fmt: skip


def tab_to(page, name):
    """Every stop on the way must show its focus, on the screen."""
    for _ in range(120):
        page.keyboard.press("Tab")
        label, visible = page.evaluate("""() => {
            const here = document.activeElement, shown = here.matches('.measure > input') ? here.labels[0] : here;
            const box = shown.getBoundingClientRect();
            const top = document.elementFromPoint(box.x + Math.min(box.width / 2, 4) + 2, box.y + box.height / 2);
            return [
                here.ariaLabel ||
                    here.ariaLabelledByElements?.[0]?.textContent || here.labels?.[0]?.textContent || here.textContent,
                here === document.body || (getComputedStyle(shown).outlineStyle !== 'none' && top !== null),
            ];
        }""")
        assert visible, label
        if label.strip().startswith(name):
            return
    raise AssertionError(f"Tab never reaches {name}")


def keys(page, *steps):
    """Each step is a control's name, and what to type there. Enter if nothing is given."""
    for step in steps:
        name, _, typed = step.partition("=")
        tab_to(page, name)
        page.keyboard.type(typed) if typed else page.keyboard.press("Enter")


def signed_in(page, demo):
    page.goto(demo.address)
    is_usable(page)
    keys(page, "Username=admin", f"Password={demo.password}\n")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Worklist")
    return page


@pytest.mark.parametrize("width", [360, 1280])
@pytest.mark.thorough("1280")
def test_every_page_passes_axe_and_fits_320_px(demo, open_page, width):
    page, visited = signed_in(open_page(width), demo), {"account_login"}

    def check():
        page.locator("main details").evaluate_all("all => all.forEach(one => one.open = true)")
        is_usable(page)
        visited.add(resolve(urlsplit(page.url).path).url_name)

    def follow(start, *names):
        page.goto(start if "://" in start else demo.address + start)
        for name in names:
            page.get_by_role("link", name=name).or_(page.get_by_role("button", name=name)).first.click()
            page.wait_for_load_state()
            check()

    for path in (
        "/", "/?step=wrong", "/status/", "/audit/", "/accounts/", "/accounts/confirm/", "/accounts/forgot/",
        "/programme/", "/programme/planner/", "/add/", "/duplicates/", "/models/",
        "/model-card/", "/clinics/", "/accounts/password/", "/accounts/logout/", "/accounts/inactive/", "/finished/",
    ):  # fmt: skip
        follow(path)
        check()
    follow("/models/", "cgru-", "Retrain", "Monitor")
    follow("/", "Next page")
    follow("/")
    keys(page, "Name, phone=nobody\n")
    expect(page.locator("main")).to_contain_text("Nobody matches")
    check()
    follow("/?band=high", "Export")
    follow("/add/", "Import a list")
    follow("/tokens/", "Make a token")
    follow("/?band=high", "Send personal links", "Show the links")
    personal = re.search(r"http\S+/me/[^/]+/", page.locator("main").inner_text())[0]
    follow("/duplicates/", "Compare")
    follow("/add/", "Add a patient", "Save")
    follow("/add/", "Print a poster")
    follow("/", "Outcome for", "No further action")
    follow("/?band=raised&step=closed")
    record = page.locator("tbody th a").first.get_attribute("href")
    follow(record)
    check()
    for links in (
        ["Patient's form", "Correct it"], ["Add vitals", "Save"], ["Mark as entered"], ["Print for the patient"],
        ["Print a referral"], ["Change their details"], ["Send them the form"], ["Record a diagnosis"], ["Pima study"],
        ["Merge with another"], ["Erase"], ["how good it is"],
    ):  # fmt: skip
        follow(record, *links)
    follow(f"{record}note/")
    check()
    follow("/clinics/", "Add a clinic")
    follow("/clinics/", "Change its settings")
    follow("/clinics/", "Invite staff")
    follow("/clinics/", "nurse", "Invite them again")
    invitation = page.locator("p.address").inner_text()
    page.context.clear_cookies()
    for address in (invitation, invitation[:-2] + "x/", demo.form, demo.form + "?lang=es", "/check/nowhere/"):
        follow(address)
        check()
    follow(personal, "Open", "Stop texts")
    every = {pattern.name for pattern in get_resolver().url_patterns if not pattern.name.startswith("api_")}
    assert visited == every - NOT_PAGES - IN_OTHER_TESTS


def test_a_patient_and_a_nurse_need_only_a_keyboard(demo, open_page):
    phone = open_page()
    phone.goto(demo.form)
    for steps, heading in (
        (["Yes"], "Get emergency help"),
        (["Help is on its way"], "Before you start"),
        (["I agree= ", "Continue"], "About you"),
        (["Full name=Kit Keyboard", "Day=1", "Month=2", "Year=1950", "Female= ", "Continue"], "You today"),
        (["Continue"], "three months"),
        (["Continue"], "height and weight"),
        (["How tall=160", "How much do you weigh=70\n"], "so far"),
        (["Continue"], "everyday"),
        (["Continue"], "Check your answers"),
        (["Send"], "Get emergency help"),
    ):
        keys(phone, *steps)
        expect(phone.get_by_role("heading", level=1)).to_contain_text(heading)

    staff = signed_in(open_page(), demo)
    for steps, shown in (
        (["Name, phone=keyboard\n"], "Search results"),
        (["Outcome for Kit"], "Emergency: not acknowledged"),
        (["I am dealing"], "Record an outcome"),
        (["Add a day or a note", "Note=Ambulance called", "Told or seen"], "Recorded: told or seen"),
        (["Kit Keyboard"], "Ambulance called"),
        (["More", "Likely duplicates"], "one person can have several"),
    ):
        with staff.expect_navigation():
            keys(staff, *steps)
        expect(staff.locator("main")).to_contain_text(shown)


def test_a_personal_link_keeps_its_answers_through_a_reload(demo, open_page):
    staff, phone = signed_in(open_page(), demo), open_page()
    staff.goto(f"{demo.address}/?step=closed&band=low")
    staff.locator("tbody th a").first.click()
    born = re.search(r"born (\d+) (\w+) (\d+)", staff.locator("main").inner_text()).groups()
    staff.get_by_role("link", name="Send them the form").click()
    staff.get_by_role("button", name="Make a link").click()
    phone.goto(re.search(r"http\S+", staff.locator("p.address").inner_text())[0])

    def unlock(then):
        for label, text in zip(("Day", "Month", "Year"), born, strict=True):
            phone.get_by_label(label).fill(text)
        press(phone, "Open", then)

    unlock("Check your chance")
    press(phone, "No", "Before you start")
    phone.get_by_label("I agree").check()
    phone.reload()
    unlock("Before you start")
    expect(phone.get_by_label("I agree")).to_be_checked()


@pytest.mark.thorough
def test_the_fullest_referral_and_its_printout_each_fit_one_page(demo, open_page):
    page = signed_in(open_page(1280), demo)
    page.goto(f"{demo.address}/?band=high&step=overdue")
    page.locator("tbody th a").first.click()
    record = page.url
    for values in [{"random_glucose": 150}] * 8 + [MOST_FOR_A_REFERRAL]:
        page.goto(f"{record}add/")
        page.locator("main details").evaluate_all("all => all.forEach(one => one.open = true)")
        for name, value in values.items():
            page.locator(f"#id_{name}").fill(str(value))
        page.get_by_role("button", name="Save").click()
    expect(page.locator(".chart")).to_be_visible()
    page.get_by_role("link", name="Print a referral").click()
    page.get_by_label("Request").fill("Please see this patient. " * 9)
    assert printed_pages(page) == {1}
    page.goto(record)
    page.get_by_role("link", name="Print for the patient").click()
    page.get_by_role("link", name="Español").click()
    assert printed_pages(page) == {1}
