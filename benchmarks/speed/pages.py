"""Each page over HTTP. A form's time runs until the page that it leads to has come."""

import html
import random
import re
from datetime import date

from predictor.clinical.follow_up import Step

from ..people import real_people
from .browser import RECORD, Browser
from .measuring import repeated
from .submit import CHART, through_the_form

TITLE = "Pages: median, longest"
FLAT = True
SAMPLES, FEW = 11, 3


def in_a_clinic(clinic):
    yield "Sign in", repeated(lambda browser: browser.sign_in(), [Browser(clinic) for _ in range(FEW)])
    staff = Browser(clinic).sign_in()
    for group in (for_patients, lists, one_patient, administration):
        yield from group(clinic, staff)


def opening(browser, paths, holding="</html>"):
    """The first is also opened beforehand, which compiles its templates."""
    browser.open(paths[0], holding)
    return repeated(lambda path: browser.open(path, holding), (paths * SAMPLES)[:SAMPLES])


def for_patients(clinic, _):
    yield "The patient's form", opening(Browser(clinic), [clinic.form.removeprefix(clinic.address)], "<form")
    phone = through_the_form(clinic, *real_people(1))
    yield "The patient's result", opening(phone, [phone.path], CHART)


def lists(clinic, staff):
    def searching(texts, found=True):
        def search(typed):
            page = staff.send("/", {"q": typed}, leads_to=r"/\?s=.*").decode()
            assert not found or re.search(RECORD, page), typed

        return repeated(search, texts)

    later = ["/"]
    while len(later) <= SAMPLES and (link := re.search(r'href="/?(\?[^"]*after=[^"]+)"', staff.open(later[-1]))):
        later.append("/" + html.unescape(link[1]))
    idle = next(one["id"] for one in clinic.api("clinics/")["results"][0]["staff"] if one["username"] == "idle")
    people = clinic.some_patients(SAMPLES)
    details = [random.choice([one["phone"], one["date_of_birth"], one["record_number"]]) for one in people]

    yield "Worklist", opening(staff, ["/"], RECORD)
    yield "Worklist, for someone in two clinics", opening(Browser(clinic).sign_in("both"), ["/"], RECORD)
    yield "Worklist, later pages", opening(staff, later[1:], RECORD)
    yield "Worklist, by step", opening(staff, [f"/?step={step}" for step in Step])
    yield "Worklist, by band or grade", opening(staff, ["/?band=low", "/?severity=high"], RECORD)
    yield "Worklist, a filter that matches nobody", opening(staff, [f"/?assignee={idle}"])
    yield "Search by surname", searching([one["name"].split()[-1] for one in people])
    yield "Search by phone, birth date or number", searching(details)
    yield "Search for one letter", searching(random.choices("aeinr", k=SAMPLES))
    yield "Search that finds nobody", searching([f"zq{number}" for number in range(SAMPLES)], found=False)
    yield "Duplicates", opening(staff, ["/duplicates/"])
    yield "Programme", opening(staff, ["/programme/", "/programme/?months=12"], "<table")
    budgets = [f"/programme/planner/?tests={random.randint(100, 500)}" for _ in range(SAMPLES)]
    yield "Planner", opening(staff, budgets, RECORD)


def one_patient(clinic, staff):
    people = {f"/patients/{one['id']}/": one for one in clinic.some_patients(SAMPLES)}

    def sending(page, typed, records=people, leads_to=RECORD):
        """Each form is opened first, untimed, for its hidden fields."""
        forms = [(path + page, staff.blank_form(path + page) | typed(people[path])) for path in records]
        return repeated(lambda form: staff.send(*form, leads_to), forms)

    def export(path):
        assert staff.send(f"{path}export/", {}).startswith(b"PK")

    def blood_result(_):
        return {"measured_on": date.today(), "hba1c": f"{random.uniform(5, 7):.1f}", "hba1c_unit": "percent"}

    yield "A record", opening(staff, list(people), "/contact/")
    yield "Recording a call", sending("contact/", lambda _: {"outcome": "no_answer"})
    yield "The form for results", opening(staff, [f"{path}add/" for path in people], "<form")
    yield "Adding a blood result", sending("add/", blood_result)
    yield "A referral letter", opening(staff, [f"{path}referral/" for path in people])
    yield "A person's export", repeated(export, people)
    yield "A person's erasure", sending("erase/", lambda one: {"name": one["name"]}, list(people)[:FEW], "/")


def administration(clinic, staff):
    own, model = (clinic.api(name)["results"][0]["id"] for name in ("clinics/", "models/"))
    yield "Poster", opening(staff, [f"/add/{own}/poster/"], "<svg")
    yield "Audit log", opening(staff, ["/audit/", "/audit/?kind=changed", "/audit/?who=nobody"], "<table")
    yield "Status", opening(staff, ["/status/"])
    yield "Models", opening(staff, ["/models/"], model)
    yield "Retrain", opening(staff, ["/models/retrain/"], "<form")
    yield "Monitor", opening(staff, ["/models/monitor/"], "<table")
    yield "Model card", opening(staff, ["/model-card/"], "<svg")
