from typing import Any

from django import forms
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from predictor.clinical.catalogue import SCREENING
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.clinical.retraining import PUBLIC_IS_FOR_AFRESH, Depth, Source
from predictor.installed import RECIPES, USUAL_RECIPE
from predictor.models.holdings import Holdings

NAMES = {name: name for name in QUESTIONNAIRES}
TOO_LARGE = f"It is over the limit of {settings.MOST_UPLOAD_BYTES // 1_000_000} MB."


class TrainingForm(forms.Form):
    """The API's. What is left out follows from the rest, and with nothing it retrains the shipped model."""

    questionnaire = forms.ChoiceField(choices=NAMES, required=False)
    data = forms.MultipleChoiceField(choices={one.value: one.value for one in Source}, required=False)  # type: ignore[assignment]
    depth = forms.ChoiceField(choices={one.value: one.value for one in Depth}, required=False)
    recipe = forms.ChoiceField(choices={name: name for name in RECIPES}, required=False)
    upload = forms.UUIDField(required=False)

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return {}
        given = self.cleaned_data
        name = given["questionnaire"] or SCREENING.name
        holdings, sources = Holdings.of(QUESTIONNAIRES[name]), [one for one in Source if one in given["data"]]
        if not sources:
            afresh = Source.PUBLIC if given["depth"] in ("", Depth.AFRESH) else Source.CLINIC
            sources = [Source.FILE if given["upload"] else afresh]
        depth = Depth(given["depth"] or (Depth.AFRESH if given["recipe"] else holdings.advised(sources)))
        upload = holdings.upload if Source.FILE in sources else None
        if Source.CLINIC in sources and holdings.questionnaire.research:
            self.add_error("data", "Assessments train only the screening model. Upload a labelled file.")
        elif Source.FILE in sources and not (upload and Source.FILE in holdings.counts):
            self.add_error("data", "No labelled file is ready. Upload one, and wait until it has been read.")
        elif upload and given["upload"] not in (None, upload.pk):
            self.add_error("data", f"That file has been replaced by {upload.name}. Check it, and start again.")
        elif Source.PUBLIC in sources and depth is not Depth.AFRESH:
            self.add_error("depth", PUBLIC_IS_FOR_AFRESH)
        elif too_little := holdings.shortfall(depth, sources):
            self.add_error("depth", too_little)
        recipe = given["recipe"] if depth is Depth.AFRESH else holdings.active and holdings.active.recipe
        chosen = {"questionnaire": name, "data": sources, "depth": depth, "upload": upload}
        return chosen | {"recipe": recipe or USUAL_RECIPE[name]}


class TrainingPage(TrainingForm):
    key = forms.UUIDField()  # so that a second click starts nothing, even after the run has ended

    def __init__(self, data: Any) -> None:
        super().__init__(data)
        for name, message in (("data", "Choose some data to train on."), ("depth", "Choose a depth.")):
            self.fields[name].required, self.fields[name].error_messages["required"] = True, message

    def clean(self) -> dict[str, Any]:
        return super().clean() | {"key": self.cleaned_data.get("key")}


class UploadForm(forms.Form):
    """With a questionnaire it takes a labelled file, and without one a model file."""

    file = forms.FileField(error_messages={"required": "Choose a file.", "empty": "That file is empty."})
    questionnaire = forms.ChoiceField(choices=NAMES, required=False)
    dates = forms.ChoiceField(
        label="Birth dates such as 03/04/1961",
        choices={"": "Work it out from the file", "dmy": "Day first", "mdy": "Month first"},
        required=False,
    )

    def clean_file(self) -> UploadedFile:
        if (file := self.cleaned_data["file"]).size > settings.MOST_UPLOAD_BYTES:
            raise forms.ValidationError(TOO_LARGE)
        return file

    def details(self) -> dict[str, Any]:
        file, given = self.cleaned_data["file"], self.cleaned_data
        return {"name": file.name, "chunks": file.chunks()} | {name: given[name] for name in ("questionnaire", "dates")}
