"""Retraining on the real workers."""

import re

import psutil
import pytest
from playwright.sync_api import expect

from tests.browser.steps import from_the_menu, is_usable, sign_in
from tests.people import AT_RISK

FILL = "from tests.clinics import *; store(simulate(tested=500, odds=4))"


@pytest.mark.thorough("postgres")
def test_an_administrator_retrains_compares_activates_and_rolls_back(either_service, open_page):
    service, page = either_service, open_page()
    service.start("--port", service.port)
    service.add_clinic()
    first = service.assess(AT_RISK)
    chart = service.api(f"assessments/{first['id']}/chart.svg")
    assert service.run("shell", "--no-imports", "-c", FILL).stderr == ""

    def click(name, role="link"):
        is_usable(page)
        page.get_by_role(role, name=name).click()
        page.wait_for_load_state()

    sign_in(page, service)
    from_the_menu(page, "Models")
    expect(page.get_by_text("Recalibration would help")).to_be_visible()
    click("Monitor")
    click("Recalibrate")
    page.get_by_role("button", name="Start retraining").dblclick()
    expect(page.get_by_role("link", name="See the comparison")).to_be_visible()
    click("See the comparison")
    expect(page.locator(".verdict h2")).to_contain_text("Better than")
    for plot in ("ROC curve", "Calibration", "measured grade"):
        expect(page.get_by_role("img", name=plot).first).to_be_visible()
    name = page.get_by_role("heading", level=1).inner_text().split()[0]
    assert service.assess(AT_RISK)["model"] == first["model"]

    click("Delete it")
    is_usable(page)
    page.go_back()
    click("Activate", "button")
    expect(page.get_by_role("link", name="Recalibrate: Screening")).to_have_count(1)
    second = service.assess(AT_RISK)
    assert second["result"]["p_diabetes"] > 1.5 * first["result"]["p_diabetes"]
    page.goto(f"{service.address}/patients/{second['patient']}/")
    expect(page.get_by_text(f"Model {name}")).to_be_visible()

    from_the_menu(page, "Models")
    click("Roll back to", "button")
    third = service.assess(AT_RISK)
    assert (third["model"], third["result"] | {"id": first["id"]}) == (first["model"], first["result"])
    assert [service.api(f"assessments/{one['id']}/") for one in (first, second)] == [first, second]
    assert service.api(f"assessments/{first['id']}/chart.svg") == chart


@pytest.mark.thorough
def test_a_run_is_watched_and_cancelled_and_another_survives_its_worker_being_killed(datasets, service, open_page):
    web, page = psutil.Process(service.start("--port", service.port).pid), open_page(1280)
    service.add_clinic()
    before = service.assess(AT_RISK)
    sign_in(page, service)

    def start_and_watch():
        page.goto(f"{service.address}/models/retrain/")
        page.get_by_role("button", name="Start retraining").click()
        expect(page.get_by_role("img", name="Training, to measure it")).to_be_visible(timeout=90_000)

    start_and_watch()
    expect(page.locator(".progress")).to_have_text(re.compile(r"\d+\s%, about \d+ \w+ left"))
    assert service.assess(AT_RISK)["status"] == "done"
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("It was cancelled")).to_be_visible()
    is_usable(page)

    start_and_watch()
    next(child for child in web.children() if "training" in child.cmdline()).kill()
    expect(page.get_by_text("the run was restarted")).to_be_visible(timeout=60_000)
    assert service.assess(AT_RISK)["model"] == before["model"]
    page.get_by_role("link", name="See the comparison").click(timeout=400_000)
    expect(page.locator(".verdict h2")).to_contain_text("No clear difference")
    expect(page.get_by_text("held-out figures that each recorded")).to_be_visible()
    is_usable(page)
    assert service.assess(AT_RISK)["model"] == before["model"]
