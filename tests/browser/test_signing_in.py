from playwright.sync_api import expect

from tests.browser.steps import from_the_menu, is_usable, press, sign_in
from tests.people import WELL
from tests.service import PASSWORD
from tests.staff import code

GO_IDLE = """
from django.contrib.sessions.backends.db import SessionStore
from django.contrib.sessions.models import Session
session = SessionStore(Session.objects.get().pk)
session["used_at"] -= 3600
session.save()
"""


def test_a_second_factor_and_an_idle_worklist(service, open_page):
    service.start("web", "--bind", service.port)
    service.add_clinic()
    page = open_page()
    page.clock.install()
    sign_in(page, service)
    from_the_menu(page, "Your account")
    page.get_by_role("link", name="Set up an authenticator app").click()
    key = page.locator("#key").inner_text()
    is_usable(page)
    with page.expect_request(lambda request: "in-use" in request.headers):
        page.get_by_label("Code").fill(code(key))
        page.clock.fast_forward(3000)
    press(page, "Turn it on", "Your recovery codes")

    def arrives(name):
        service.api("assessments/", {"patient": {"name": name}, "answers": WELL | {"very_unwell": "yes"}})

    arrives("Ada Example")
    page.get_by_role("link", name="I have kept them").click()
    expect(page.locator("main")).to_contain_text("Ada Example")

    # With the server out of reach, the page empties itself, and comes back with the server.
    page.context.set_offline(True)
    page.clock.fast_forward("31:00")
    expect(page.locator("main")).not_to_contain_text("Ada Example")
    expect(page.locator("#stale")).to_be_visible()
    page.context.set_offline(False)
    page.clock.fast_forward(3000)
    expect(page.locator("main")).to_contain_text("Ada Example")

    assert service.run("shell", "--no-imports", "-c", GO_IDLE).returncode == 0
    page.clock.fast_forward(3000)
    expect(page.get_by_role("heading", level=1)).to_have_text("Staff sign-in")
    arrives("Bea Example")
    page.clock.fast_forward(3000)
    expect(page.locator("#flag")).to_contain_text("2 urgent")
    assert "Example" not in page.content()
    is_usable(page)

    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in", "Enter your code")
    page.get_by_label("Code").fill(code(key, 1))
    press(page, "Sign in", "Worklist")
    for link in ("Make new recovery codes", "Remove the app"):
        page.goto(f"{service.address}/accounts/")
        page.get_by_role("link", name=link).click()
        is_usable(page)
