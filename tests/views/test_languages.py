import polib
import pytest
from django.conf import settings
from django.core.management import CommandError
from django.test import Client
from django.urls import reverse

from diabetesapp import languages
from predictor.models import Assessment
from tests.people import phone_form
from tests.phrases import marked

SPANISH = {"Accept-Language": "es-MX,es;q=0.9,en;q=0.8"}


@pytest.mark.parametrize("code", settings.CATALOGUES)
def test_a_shipped_language_has_every_phrase_and_no_others(code):
    translated = polib.pofile(str(settings.CATALOGUES[code])).translated_entries()
    assert {(entry.msgctxt, entry.msgid) for entry in translated} == set(marked())


def test_the_browser_chooses_and_the_switch_keeps_the_answers(clinic):
    phone = Client(headers=SPANISH)
    assert '<html lang="es">' in phone.get(clinic.form_path).text
    assert '<html lang="en">' in Client(headers={"Accept-Language": "de"}).get(clinic.form_path).text
    assert "No se encontró" in phone.get("/check/nowhere/").text
    switched = phone.post(clinic.form_path, phone_form(step="body", height="1.7", switch="en"))
    assert all(words in switched.text for words in ("How tall are you?", 'value="1.7"', 'name="lang" value="en"'))
    assert phone.post(clinic.form_path, phone_form(lang="en")).url.endswith("?lang=en")


def test_the_chart_is_stored_in_the_forms_language_and_drawn_in_any_other(clinic, score, nurse):
    phone = Client(headers=SPANISH)
    result = phone.post(clinic.form_path, phone_form(family_diabetes="yes")).url
    score()
    stored = Assessment.objects.get()
    assert "Diabetes en la familia cercana" in stored.result.chart
    assert stored.result.chart in phone.get(result).text
    assert (stored.consent[:14], stored.patient.language) == ("Sus respuestas", "es")
    assert "A typical woman" in phone.get(result, {"lang": "en"}).text
    phone.force_login(nurse)
    record = phone.get(reverse("patient", args=[stored.patient_id])).text
    assert ("A typical woman" in record, "familia" in record) == (True, False)


@pytest.mark.parametrize("translation", ["Appelez", "Appelez le %(numero)s", "100 % %(number)s"])
def test_a_translation_that_would_break_a_page_is_refused_at_the_start(settings, tmp_path, translation):
    settings.CATALOGUES = {"fr": tmp_path / "fr.po"}
    settings.CATALOGUES["fr"].write_text(f'msgid "Call %(number)s"\nmsgstr "{translation}"\n')
    with pytest.raises(CommandError, match=r"fr\.po.*Call %"):
        languages.compile_all()
