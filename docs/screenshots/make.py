"""Makes the README's screenshots from the demo clinic. It needs Chromium on the PATH."""

import io
import re
import shutil
import tempfile

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.browser.steps import fill_in, press
from tests.service import ROOT, Service

FOLDER = ROOT / "docs/screenshots"
GAP = 24


def shot(page):
    page.mouse.move(0, 0)
    return Image.open(io.BytesIO(page.screenshot()))


def save(name, *pictures):
    """Side by side, and in few colours so that the files stay small."""
    sheet = Image.new("RGB", (sum(p.width + GAP for p in pictures) - GAP, pictures[0].height), "#cfd9dc")
    for number, picture in enumerate(pictures):
        sheet.paste(picture, (number * (picture.width + GAP), 0))
    sheet.quantize(128, Image.Quantize.FASTOCTREE, dither=Image.Dither.NONE).save(FOLDER / f"{name}.png", optimize=True)


def patient(browser, form):
    phone, questions = browser.new_page(viewport={"width": 360, "height": 720}), []
    fill_in(phone, form, each_page=lambda page: questions.append(shot(page)))
    press(phone, "Send and see my result", "Book a blood test")
    expect(phone.locator(".chart")).to_be_visible()
    result = shot(phone)
    phone.get_by_role("link", name="Español").click()
    phone.get_by_role("heading", name="Qué cambia su probabilidad").evaluate("one => one.scrollIntoView()")
    save("patient", questions[5], result, shot(phone))


def staff(browser, address, password):
    page = browser.new_page(viewport={"width": 1280, "height": 860})
    page.goto(address)
    page.get_by_label("Username").fill("nurse")
    page.get_by_label("Password").fill(password)
    press(page, "Sign in", "Worklist")
    save("worklist", shot(page))
    page.goto(f"{address}/?step=patient_told")
    page.locator("tbody th a").first.click()
    save("record", shot(page))
    page.get_by_role("link", name="Programme").click()
    save("programme", shot(page))


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder, Service(folder) as service, sync_playwright() as playwright:
        printed = service.start("demo", "--port", service.port).log.read_text()
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        staff(chromium, service.address, re.search(r"nurse with password (\w+)", printed)[1])
        patient(chromium, re.search(r"http\S+/check/\S+", printed)[0])
