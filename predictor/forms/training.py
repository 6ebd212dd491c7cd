from django import forms

from predictor.clinical.catalogue import SCREENING
from predictor.clinical.questionnaires import QUESTIONNAIRES
from predictor.installed import RECIPES


class TrainingForm(forms.Form):
    """The page's and the API's. Left empty, it means `screening` with the recipe of its shipped model."""

    questionnaire = forms.ChoiceField(
        choices={name: one.title + " (research)" * one.research for name, one in QUESTIONNAIRES.items()}, required=False
    )
    recipe = forms.ChoiceField(
        choices={"": "As in the shipped model"} | {name: name for name in RECIPES}, required=False
    )

    def clean_questionnaire(self) -> str:
        return str(self.cleaned_data["questionnaire"] or SCREENING.name)
