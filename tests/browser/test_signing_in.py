from playwright.sync_api import expect

from tests.browser.steps import from_the_menu, is_usable, poll_now, press, sign_in
from tests.people import WELL
from tests.service import PASSWORD
from tests.staff import code

GO_IDLE = """
from django.contrib.sessions.backends.db import SessionStore
session = SessionStore("{key}")
session["used_at"] -= 3600
session.save()
"""


def test_a_second_factor_and_an_idle_worklist(empty_clinic, open_page):
    page = open_page()
    page.clock.install()
    sign_in(page, empty_clinic)
    from_the_menu(page, "Your account")
    page.get_by_role("link", name="Set up an authenticator app").click()
    key = page.locator("#key").inner_text()
    is_usable(page)
    with page.expect_request(lambda request: "in-use" in request.headers):
        page.get_by_label("Code").fill(code(key))
        poll_now(page)
    press(page, "Turn it on", "Your recovery codes")

    def arrives(name):
        empty_clinic.api("assessments/", {"patient": {"name": name}, "answers": WELL | {"very_unwell": "yes"}})

    arrives("Ada Example")
    page.get_by_role("link", name="I have kept them").click()
    expect(page.locator("main")).to_contain_text("Ada Example")

    # With the server out of reach, the page empties itself, and comes back with the server.
    page.context.set_offline(True)
    page.clock.fast_forward("31:00")
    expect(page.locator("main")).not_to_contain_text("Ada Example")
    expect(page.locator("#stale")).to_be_visible()
    page.context.set_offline(False)
    poll_now(page)
    expect(page.locator("main")).to_contain_text("Ada Example")

    [session] = (cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "sessionid")
    assert empty_clinic.run("shell", "--no-imports", "-c", GO_IDLE.format(key=session)).returncode == 0
    poll_now(page)
    expect(page.get_by_role("heading", level=1)).to_have_text("Staff sign-in")
    arrives("Bea Example")
    poll_now(page)
    expect(page.locator("#flag")).to_contain_text("2 urgent")
    assert "Example" not in page.content()
    is_usable(page)

    page.get_by_label("Username").fill(empty_clinic.username)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in", "Enter your code")
    page.get_by_label("Code").fill(code(key, 1))
    press(page, "Sign in", "Worklist")
    for link in ("Make new recovery codes", "Remove the app"):
        page.goto(f"{empty_clinic.address}/accounts/")
        page.get_by_role("link", name=link).click()
        is_usable(page)
