import pytest
from playwright.sync_api import expect

from tests.browser.steps import from_the_menu, is_usable, press, sign_in
from tests.people import AT_RISK


@pytest.mark.thorough
def test_staff_use_a_research_form_before_and_after_another_recipe_is_activated(datasets, service, open_page):
    service.start("--port", service.port)
    service.add_clinic()
    record = f"{service.address}/patients/{service.assess(AT_RISK)['patient']}/"
    page = open_page()
    sign_in(page, service)

    def predict_with(recipe):
        page.goto(record)
        page.get_by_role("link", name="Laboratory panel", exact=True).click()
        expect(page.get_by_role("textbox", name="BMI")).to_have_value("35.2")
        for label, value in {"HbA1c": "10,4", "Urea": "30", "Creatinine": "0.9"}.items():
            page.get_by_role("textbox", name=label).fill(value)
        is_usable(page)
        press(page, "Save and predict", "Laboratory panel")
        expect(page.get_by_role("img", name="What moves this chance")).to_contain_text("HbA1c: 10,4 %")
        expect(page.get_by_text(f"Model {recipe}-")).to_be_visible()
        expect(page.get_by_text("hospital patients in Iraq")).to_be_visible()
        is_usable(page)

    predict_with("skip-gru")
    page.get_by_role("link", name="Worklist").click()
    expect(page.locator(".worklist")).to_contain_text("HbA1c from 10 %")

    from_the_menu(page, "Models")
    page.get_by_role("link", name="Retrain Laboratory panel").click()
    page.get_by_label("Recipe, for").select_option("logistic")
    page.get_by_role("button", name="Start retraining").click()
    page.get_by_role("link", name="See the comparison").click()
    is_usable(page)
    page.get_by_role("button", name="Activate").click()
    expect(page.get_by_text("now scores “Laboratory panel”")).to_be_visible()
    predict_with("logistic")
