"""A patient's rights, for the pages and the API alike."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.utils.http import content_disposition_header

from predictor.actions import disclosure
from predictor.models import Patient, User, search


def everything_held(patient: Patient, by: User) -> HttpResponse:
    """No name in the file's name, which browsers keep."""
    name = f"record-{patient.pk.hex[:8]}-{patient.clinic.today()}.zip"
    headers = {"Content-Disposition": content_disposition_header(True, name) or ""}
    return HttpResponse(disclosure.everything(patient=patient, by=by), content_type="application/zip", headers=headers)


class ErasureForm(forms.Form):
    name = forms.CharField(
        label="To confirm, type their name",
        max_length=200,
        widget=forms.TextInput({"autocomplete": "off", "spellcheck": "false"}),
        error_messages={"required": "Type their name to erase them."},
    )
    records = forms.IntegerField(widget=forms.HiddenInput, required=False)  # how many the page showed

    def __init__(self, data: Any, records: list[Patient]) -> None:
        super().__init__(data, initial={"records": len(records)})
        self._records = records

    def clean_name(self) -> str:
        if search.name_key(typed := self.cleaned_data["name"]) != search.name_key(self._records[0].name):
            raise forms.ValidationError("That is not the name on this record. Nothing was erased.")
        return str(typed)

    def clean(self) -> None:
        if self.cleaned_data.get("records") != len(self._records):
            self.data = {"records": len(self._records), "name": ""}
            raise forms.ValidationError("This record has just been merged with another. Check it, and confirm again.")
