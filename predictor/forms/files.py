"""Spreadsheets in and out, for the pages and the API alike."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile
from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from predictor.actions import exports, imports
from predictor.exchange import export, writing
from predictor.exchange.patient_list import WORDS, Choices
from predictor.exchange.sheets import MOST_BYTES
from predictor.exchange.table import MOST_ROWS
from predictor.models import Clinic, Import, User

from .lists import WorklistFilter, chosen_clinic

TOO_LARGE = f"It is over the limit of {MOST_BYTES // 1_000_000} MB. Split it."
DATE_ORDERS = {"": "Work it out from the file", "dmy": "Day first", "mdy": "Month first"}
IGNORE = "ignore"


def download(name: str, kind: str, content: Iterable[bytes]) -> StreamingHttpResponse:
    headers = {"Content-Disposition": content_disposition_header(True, f"{name}.{kind}") or ""}
    return StreamingHttpResponse(content, content_type=writing.TYPES[kind], headers=headers)


def template(clinic: Clinic, kind: str) -> StreamingHttpResponse:
    return download("template", kind, writing.write(kind, export.template(clinic.usual_unit), [], export.AS_TEXT))


def rejected_rows(job: Import, kind: str, by: User) -> StreamingHttpResponse:
    return download("rows-to-fix", kind, exports.rejected_rows(job=job, kind=kind, by=by))


class ChoicesForm(forms.Form):
    """How to read a file. `columns` maps headings to what they hold."""

    columns = forms.JSONField(required=False)
    dates = forms.ChoiceField(label="Dates such as 03/04/1961", choices=DATE_ORDERS, required=False)
    measured_on = forms.DateField(
        label="Date for rows that have none",
        help_text="Leave it empty for today.",
        required=False,
        input_formats=["%Y-%m-%d"],
        widget=forms.DateInput({"type": "date"}, "%Y-%m-%d"),
    )

    def __init__(self, data: Any, clinic: Clinic | None, files: Any = None, **more: Any) -> None:
        super().__init__(data, files, **more)
        self._clinic = clinic

    def clean_columns(self) -> dict[str, str]:
        columns = self.cleaned_data["columns"] or {}
        if not isinstance(columns, dict):
            raise forms.ValidationError("Give an object that maps headings to what they hold.")
        for heading, holds in columns.items():
            if "\0" in heading or not isinstance(holds, str) or (holds != IGNORE and holds not in WORDS):
                raise forms.ValidationError(f"A column holds a field, such as weight_kg, or is set to {IGNORE}.")
        return {
            key.encode(errors="replace").decode(): "" if holds == IGNORE else holds for key, holds in columns.items()
        }

    def clean(self) -> None:
        if (day := self.cleaned_data.get("measured_on")) and self._clinic and day > self._clinic.today():
            self.add_error("measured_on", "The date measured is in the future.")

    def choices(self, job: Import | None = None) -> Choices:
        """What the request leaves out stays as it was, unless it is about a column that the file does not have."""
        earlier, given = Choices(**job.choices) if job else Choices(), self.cleaned_data
        headings = {column["heading"] for column in job.columns} if job else ()
        kept = {heading: holds for heading, holds in earlier.columns.items() if heading in headings}
        dates = given["dates"] or None if "dates" in self.data else earlier.dates
        day = str(given["measured_on"] or "") if "measured_on" in self.data else earlier.measured_on
        return Choices(kept | given["columns"], dates, day)


class ImportForm(ChoicesForm):
    file = forms.FileField(error_messages={"required": "Choose a file.", "empty": "That file is empty."})
    clinic = forms.UUIDField(required=False)
    start = forms.BooleanField(required=False)

    def __init__(self, data: Any, files: Any, user: User) -> None:
        super().__init__(data, None, files)
        self.user = user

    def clean_file(self) -> UploadedFile:
        if (file := self.cleaned_data["file"]).size > MOST_BYTES:
            raise forms.ValidationError(TOO_LARGE)
        return file

    def clean(self) -> None:
        if "clinic" in self.cleaned_data:
            self._clinic = self.cleaned_data["clinic"] = chosen_clinic(self.user, self.cleaned_data["clinic"])
        super().clean()

    def receive(self) -> Import:
        given = self.cleaned_data
        content = {"name": given["file"].name, "chunks": given["file"].chunks(imports.PART_BYTES)}
        return imports.receive(
            **content, clinic=given["clinic"], choices=self.choices(), confirmed=given["start"], by=self.user
        )


class ExportForm(WorklistFilter):
    identifying = forms.BooleanField(
        label="Include names, record numbers, birth dates and contact details", required=False
    )
    history = forms.BooleanField(label="One row for each assessment, with earlier values", required=False)

    def download(self, kind: str) -> StreamingHttpResponse:
        listed, asked = self.worklist(), {name: self.cleaned_data[name] for name in ("identifying", "history")}
        if listed.patients[MOST_ROWS:].exists():
            raise forms.ValidationError(f"It has more than {MOST_ROWS:,} people. Filter it.")
        day = self.clinics[0].today() if self.clinics else ""
        return download(f"patients-{day}", kind, exports.worklist(listed=listed, kind=kind, **asked))
