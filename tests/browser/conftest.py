import re
import shutil
from copy import copy

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.service import PASSWORD, Service

# Chromium draws its address bar's menus as hidden pages of every window, which takes a third of its time here.
# This list replaces Playwright's own, so it repeats those that keep the browser off the network.
FEATURES_OFF = (
    "WebUIOmniboxPopup", "WebUIOmniboxAimPopup", "RenderDocument", "PaintHolding", "HttpsUpgrades", "MediaRouter",
    "OptimizationHints", "NetworkTimeServiceQuerying", "LensOverlay", "AimEnabled", "DestroyProfileOnBrowserClose",
)  # fmt: skip
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
QUIET += ["--disable-gpu", f"--disable-features={','.join(FEATURES_OFF)}"]
ADD_CLINICS = f"""
from django.contrib.auth.hashers import make_password
from predictor.actions import accounts
from predictor.models import Clinic, User
password = make_password("{PASSWORD}")
for number in range(10):
    clinic = Clinic.objects.create(name=f"Hill Clinic {{number}}", time_zone="UTC", emergency_number="112")
    user = accounts.add_staff(user=User(username=f"staff{{number}}", password=password), clinics=[clinic], by=None)
    print(user, clinic.form_path, accounts.issue_token(user=user))
"""
expect.set_options(timeout=30_000)


@pytest.fixture(scope="package")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture(scope="package")
def demo(browser, tmp_path_factory):
    """One running service, for every test that need not start or stop its own."""
    with Service(tmp_path_factory.mktemp("demo")) as service:
        printed = service.start("demo", "--port", service.port).log.read_text()
        service.password = re.search(r"admin with password (\w+)", printed)[1]
        service.form = re.search(r"http\S+/check/\S+", printed)[0]
        service.environment["DIABETESAPP_HOME"] = str(service.folder / "home/demo")
        yield service


@pytest.fixture(scope="package")
def spare_clinics(demo):
    made = demo.run("shell", "--no-imports", "-c", ADD_CLINICS)
    assert made.returncode == 0, made.stderr
    return made.stdout.splitlines()


@pytest.fixture
def empty_clinic(demo, spare_clinics):
    """The running service, as the one clinician of a clinic that no other test uses."""
    service = copy(demo)
    service.username, path, service.token = spare_clinics.pop().split()
    service.form = service.address + path
    return service


@pytest.fixture
def open_page(browser):
    """A page in a browser of its own. A script error or a blocked resource fails the test."""
    contexts, errors = [], []

    def open_page(width=360, **options):
        contexts.append(browser.new_context(viewport={"width": width, "height": 740}, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(error))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors
