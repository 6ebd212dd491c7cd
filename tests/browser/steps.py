"""What people do in a browser, and what every page must satisfy."""

import re
from datetime import date

from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from tests.service import PASSWORD

# Axe's usual rules, with the one that WCAG 2.2 adds and that it leaves off.
RULES = {"resultTypes": ["violations"], "rules": {"target-size": {"enabled": True}}}


def press(page, button, then):
    page.get_by_role("button", name=button, exact=True).click()
    expect(page.get_by_role("heading", level=1)).to_contain_text(then)


def choose(page, question, answer):
    page.get_by_role("group", name=question).get_by_label(answer, exact=True).check()


def is_usable(page):
    # A bar that stays at the window's foot half covers whatever is passing under it, until the page's end.
    page.evaluate("document.querySelector('.stays') && scrollTo(0, document.documentElement.scrollHeight)")
    violations = Axe().run(page, options=RULES).response["violations"]
    found = [(one["id"], one["nodes"][0]["html"], one["nodes"][0]["failureSummary"]) for one in violations]
    assert not found, (page.url, found)
    size = page.viewport_size
    for width in (320, size["width"]):
        page.set_viewport_size(size | {"width": width})
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), (page.url, width)


def poll_now(page):
    """Without waiting for an open page's next update. It needs `page.clock.install()` first."""
    page.clock.fast_forward(3000)


def printed_pages(page):
    return {len(re.findall(rb"/Type /Page\b", page.pdf(format=paper))) for paper in ("A4", "Letter")}


def from_the_menu(page, item):
    page.get_by_role("navigation", name="Main").get_by_text("More").click()
    page.get_by_role("link", name=item).click()


def fill_in(page, address, unwell=False, name="Ada Example", each_page=lambda page: None):
    """Up to the page that checks the answers."""

    def go_on(then, button="Continue"):
        each_page(page)
        press(page, button, then)

    page.goto(address)
    if unwell:
        go_on("Get emergency help now", "Yes")
        go_on("Before you start", "Help is on its way: carry on")
    else:
        go_on("Before you start", "No")
    page.get_by_label("I agree").check()
    go_on("About you")
    for label, text in {"Full name": name, "Day": "1", "Month": "1", "Year": date.today().year - 58}.items():
        page.get_by_label(label).fill(str(text))
    choose(page, "sex at birth", "Female")
    go_on("You today")
    choose(page, "you have diabetes", "No")
    choose(page, "pregnant", "No")
    go_on("last three months")
    choose(page, "thirsty", "No")
    go_on("height and weight")
    page.get_by_text("ft and in").click()
    page.get_by_role("textbox", name="How tall").fill("5")
    page.get_by_role("textbox", name="in", exact=True).fill("4")
    page.get_by_role("textbox", name="How much do you weigh").fill("92,5")
    go_on("Your health so far")
    choose(page, "mother, father", "Yes")
    choose(page, "high cholesterol", "Don't know")
    press(page, "Back", "height and weight")
    expect(page.get_by_role("textbox", name="How much do you weigh")).to_have_value("92,5")
    press(page, "Continue", "Your health so far")
    go_on("everyday life")
    choose(page, "exercise", "No")
    go_on("Check your answers")
    each_page(page)


def sign_in(page, service):
    page.goto(service.address)
    page.get_by_label("Username").fill(getattr(service, "username", "admin"))
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in", "Worklist")
